const { Buffer, viewOf } = host.library("buffer");

class TextEncoder {
  get encoding() {
    return "utf-8";
  }
  encode(text = "") {
    return new Uint8Array(host.encodeUTF8(String(text)));
  }
}

// Each counts the bytes at the end that begin a character without finishing it.
const unfinished = {
  "utf-8"(bytes) {
    for (let back = 1; back <= 3 && back <= bytes.length; back++) {
      const byte = bytes[bytes.length - back];
      if (byte >> 6 !== 0b10) return back < (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1) ? back : 0;
    }
    return 0;
  },
  "utf-16le": (bytes) => (bytes.length % 2) + (bytes[(bytes.length & ~1) - 1] >> 2 === 0b110110 ? 2 : 0),
  latin1: () => 0,
};
const aliases = { utf8: "utf-8", "utf-16": "utf-16le", "iso-8859-1": "latin1", ascii: "latin1", "us-ascii": "latin1" };

class TextDecoder {
  #held = Buffer.alloc(0);
  #atStart = true;

  constructor(label = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
    const name = String(label).trim().toLowerCase();
    Object.assign(this, { encoding: aliases[name] ?? name, fatal, ignoreBOM });
    if (!Object.hasOwn(unfinished, this.encoding)) throw new RangeError(`The "${label}" encoding is not supported`);
  }

  decode(source = new Uint8Array(), { stream = false } = {}) {
    if (!ArrayBuffer.isView(source) && !(source instanceof ArrayBuffer)) {
      throw new TypeError('The "input" argument must be an instance of ArrayBuffer or ArrayBufferView');
    }
    const all = Buffer.concat([this.#held, viewOf(source)]);
    const whole = all.subarray(0, all.length - (stream ? unfinished[this.encoding](all) : 0));
    this.#held = all.subarray(whole.length);
    if (this.fatal && this.encoding === "utf-8" && !host.isUTF8(whole)) {
      throw new TypeError("The encoded data was not valid for encoding utf-8");
    }
    const text = whole.toString(this.encoding);
    const marked = this.#atStart && !this.ignoreBOM && text.startsWith("\ufeff");
    this.#atStart = !stream || (this.#atStart && text === "");
    return marked ? text.slice(1) : text;
  }
}

const invalidCharacter = () => new DOMException("Invalid character", "InvalidCharacterError");

return {
  TextEncoder,
  TextDecoder,
  btoa(text) {
    if (/[^\x00-\xff]/.test(text)) throw invalidCharacter();
    return Buffer.from(String(text), "latin1").toString("base64");
  },
  atob(text) {
    try {
      return viewOf(Uint8Array.fromBase64(String(text))).toString("latin1");
    } catch {
      throw invalidCharacter();
    }
  },
};
