const { Buffer, viewOf } = host.library("buffer");
const { Pairs } = host.library("pairs");

const contents = new WeakMap();

function bytesOf(part) {
  if (part instanceof Blob) return contents.get(part);
  return ArrayBuffer.isView(part) || part instanceof ArrayBuffer ? viewOf(part) : Buffer.from(String(part));
}

class Blob {
  constructor(parts = [], { type = "" } = {}) {
    contents.set(this, Buffer.concat(Array.from(parts, bytesOf)));
    this.size = contents.get(this).length;
    this.type = /^[ -~]*$/.test(type) ? String(type).toLowerCase() : "";
  }
  async bytes() {
    return new Uint8Array(bytesOf(this));
  }
  async arrayBuffer() {
    return (await this.bytes()).buffer;
  }
  async text() {
    return bytesOf(this).toString();
  }
  slice(start, end, type) {
    return new Blob([bytesOf(this).subarray(start, end)], { type });
  }
  stream() {
    return ReadableStream.from([new Uint8Array(bytesOf(this))]);
  }
}

class File extends Blob {
  constructor(parts, name, options = {}) {
    super(parts, options);
    this.name = String(name);
    this.lastModified = options.lastModified ?? Date.now();
  }
}

const entryOf = (value, filename) =>
  value instanceof Blob ? new File([value], filename ?? value.name ?? "blob", { type: value.type }) : String(value);

class FormData extends Pairs {
  append(name, value, filename) {
    super.append(name, entryOf(value, filename));
  }
  set(name, value, filename) {
    super.set(name, entryOf(value, filename));
  }
}

function multipart(form) {
  const boundary = `formdata-${host.uuid()}`;
  const quote = (text) => `"${text.replace(/["\r\n]/g, (special) => encodeURIComponent(special))}"`;
  const parts = Array.from(form).flatMap(([name, value]) => [
    `--${boundary}\r\nContent-Disposition: form-data; name=${quote(name)}`,
    value instanceof File ? `; filename=${quote(value.name)}\r\nContent-Type: ${value.type || "application/octet-stream"}` : "",
    "\r\n\r\n", value, "\r\n",
  ]);
  return new Blob([...parts, `--${boundary}--\r\n`], { type: `multipart/form-data; boundary=${boundary}` });
}

// Returns the bytes of a body that is not a stream, with the media type that it implies.
function encodeBody(body) {
  if (body instanceof FormData) body = multipart(body);
  if (body instanceof Blob) return [bytesOf(body), body.type];
  if (ArrayBuffer.isView(body) || body instanceof ArrayBuffer) return [Buffer.from(viewOf(body))];
  const isForm = typeof body === "object" && body instanceof URLSearchParams;
  return [bytesOf(body), isForm ? "application/x-www-form-urlencoded;charset=UTF-8" : "text/plain;charset=UTF-8"];
}

return { Blob, File, FormData, encodeBody };
