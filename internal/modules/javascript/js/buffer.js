// Node's Buffer. That of goja_nodejs lacks most of what scripts call, such as slice, indexOf and isBuffer.
const fromCodes = (codes) => {
  let text = "";
  for (let i = 0; i < codes.length; i += 8192) text += String.fromCharCode(...codes.subarray(i, i + 8192));
  return text;
};
const toCodes = (Type, text) => Type.from({ length: text.length }, (_, i) => text.charCodeAt(i));
const plain = (bytes) => new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);

// Node skips what is not base64, and takes either alphabet.
const fromBase64 = (text) => {
  const digits = text.split("=")[0].replaceAll("-", "+").replaceAll("_", "/").replace(/[^A-Za-z0-9+/]/g, "");
  return Uint8Array.fromBase64(digits.length % 4 === 1 ? digits.slice(0, -1) : digits);
};

const utf8 = { encode: (text) => new Uint8Array(host.encodeUTF8(text)), decode: host.decodeUTF8 };
const latin1 = { encode: (text) => toCodes(Uint8Array, text), decode: fromCodes };
const utf16le = {
  encode: (text) => plain(toCodes(Uint16Array, text)),
  decode: (bytes) => fromCodes(new Uint16Array(bytes.slice(0, bytes.length & ~1).buffer)),
};
const codecs = new Map(Object.entries({
  utf8, "utf-8": utf8, latin1, binary: latin1, utf16le, "utf-16le": utf16le, ucs2: utf16le, "ucs-2": utf16le,
  ascii: { encode: latin1.encode, decode: (bytes) => fromCodes(bytes.map((byte) => byte & 0x7f)) },
  hex: {
    encode(text) {
      const invalid = text.search(/[^0-9a-fA-F]/);
      return Uint8Array.fromHex(text.slice(0, (invalid < 0 ? text.length : invalid) & ~1));
    },
    decode: (bytes) => bytes.toHex(),
  },
  base64: { encode: fromBase64, decode: (bytes) => bytes.toBase64() },
  base64url: { encode: fromBase64, decode: (bytes) => bytes.toBase64({ alphabet: "base64url", omitPadding: true }) },
}));

const codec = (encoding) => {
  const found = codecs.get(String(encoding ?? "utf8").toLowerCase());
  if (!found) throw new TypeError(`Unknown encoding: ${encoding}`);
  return found;
};

const bytesOf = (content, encoding) => {
  if (typeof content === "string") return codec(encoding).encode(content);
  return typeof content === "number" ? Uint8Array.of(content) : content;
};

const search = (haystack, needle, from, step) => {
  for (let at = from; at >= 0 && at + needle.length <= haystack.length; at += step) {
    let matched = 0;
    while (matched < needle.length && haystack[at + matched] === needle[matched]) matched++;
    if (matched === needle.length) return at;
  }
  return -1;
};

class Buffer extends Uint8Array {
  static from(source, encodingOrOffset, length) {
    if (typeof source === "string") return new Buffer(codec(encodingOrOffset).encode(source).buffer);
    if (source instanceof ArrayBuffer) return new Buffer(source, encodingOrOffset, length);
    if (source?.type === "Buffer" && Array.isArray(source.data)) return new Buffer(source.data);
    if (source?.length === undefined) {
      throw new TypeError("The first argument must be of type string or an instance of Buffer, ArrayBuffer, or Array");
    }
    return new Buffer(source);
  }

  static alloc(size, fill, encoding) {
    return fill === undefined ? new Buffer(size) : new Buffer(size).fill(fill, 0, size, encoding);
  }
  static allocUnsafe(size) {
    return new Buffer(size);
  }
  static isBuffer(candidate) {
    return candidate instanceof Buffer;
  }
  static isEncoding(encoding) {
    return codecs.has(String(encoding).toLowerCase());
  }
  static byteLength(content, encoding) {
    return bytesOf(content, encoding).byteLength;
  }

  static concat(list, length = list.reduce((sum, part) => sum + part.length, 0)) {
    const joined = new Buffer(length);
    let at = 0;
    for (const part of list) {
      if (!(part instanceof Uint8Array)) throw new TypeError('The "list" argument must hold instances of Buffer or Uint8Array');
      at += Buffer.prototype.copy.call(part, joined, at);
    }
    return joined;
  }

  static compare(a, b) {
    for (let i = 0; i < a.length && i < b.length; i++) {
      if (a[i] !== b[i]) return Math.sign(a[i] - b[i]);
    }
    return Math.sign(a.length - b.length);
  }

  compare(other) {
    return Buffer.compare(this, other);
  }
  equals(other) {
    return Buffer.compare(this, other) === 0;
  }
  toString(encoding, start = 0, end = this.length) {
    return codec(encoding).decode(plain(this).subarray(Math.max(start, 0), Math.max(end, 0)));
  }
  toJSON() {
    return { type: "Buffer", data: Array.from(this) };
  }
  slice(start, end) {
    return this.subarray(start, end);
  }

  copy(target, at = 0, start = 0, end = this.length) {
    const copied = plain(this).subarray(start, Math.min(end, start + Math.max(target.length - at, 0)));
    if (copied.length > 0) target.set(copied, at);
    return copied.length;
  }

  write(text, ...rest) {
    const encoding = typeof rest.at(-1) === "string" ? rest.pop() : undefined;
    const [at = 0, length = Infinity] = rest;
    return Buffer.from(text, encoding).copy(this, at, 0, length);
  }

  fill(content, ...rest) {
    const encoding = typeof rest.at(-1) === "string" ? rest.pop() : undefined;
    const [start = 0, end = this.length] = rest;
    const pattern = bytesOf(content, encoding);
    if (pattern.length <= 1) return super.fill(pattern[0] ?? 0, start, end);
    for (let i = start; i < end; i++) this[i] = pattern[(i - start) % pattern.length];
    return this;
  }

  indexOf(content, from = 0, encoding) {
    if (typeof from === "string") return this.indexOf(content, 0, from);
    return search(this, bytesOf(content, encoding), from < 0 ? Math.max(this.length + from, 0) : from, 1);
  }
  lastIndexOf(content, from = this.length, encoding) {
    if (typeof from === "string") return this.lastIndexOf(content, this.length, from);
    const needle = bytesOf(content, encoding);
    return search(this, needle, Math.min(from < 0 ? this.length + from : from, this.length - needle.length), -1);
  }
  includes(...args) {
    return this.indexOf(...args) >= 0;
  }
}

// readUInt16BE, writeDoubleLE and their like.
const view = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
const method = (name, value) => {
  for (const spelling of [name, name.replace("Uint", "UInt")]) {
    Object.defineProperty(Buffer.prototype, spelling, { value, writable: true, configurable: true });
  }
};
const sizes = { Int8: 1, Uint8: 1, Int16: 2, Uint16: 2, Int32: 4, Uint32: 4, BigInt64: 8, BigUint64: 8, Float32: 4, Float64: 8 };
for (const [type, size] of Object.entries(sizes)) {
  for (const order of size === 1 ? [""] : ["BE", "LE"]) {
    const name = ({ Float32: "Float", Float64: "Double" }[type] ?? type) + order;
    method(`read${name}`, function (at = 0) {
      return view(this)[`get${type}`](at, order === "LE");
    });
    method(`write${name}`, function (number, at = 0) {
      view(this)[`set${type}`](at, number, order === "LE");
      return at + size;
    });
  }
}

return {
  Buffer,
  wrap: (memory) => new Buffer(memory),
  // Views the memory of an ArrayBuffer, a typed array or a DataView.
  viewOf: (source) => (ArrayBuffer.isView(source) ? new Buffer(source.buffer, source.byteOffset, source.byteLength) : new Buffer(source)),
};
