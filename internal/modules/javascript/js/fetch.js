const { Buffer } = host.library("buffer");
const { Blob, encodeBody } = host.library("form");
const { Headers } = host.library("headers");
const { ReadableStream } = host.library("readable");

const maxBuffered = 64 << 20;

// What a Request or a Response carries: null, bytes or a ReadableStream.
const contents = new WeakMap();

class Body {
  #read = false;

  constructor(body, headers) {
    this.headers = new Headers(headers);
    if (body == null || body instanceof ReadableStream) {
      contents.set(this, body ?? null);
    } else if (body[Symbol.asyncIterator]) {
      contents.set(this, ReadableStream.from(body));
    } else {
      const [bytes, type] = encodeBody(body);
      contents.set(this, bytes);
      if (type && !this.headers.has("content-type")) this.headers.set("content-type", type);
    }
  }

  get body() {
    if (contents.get(this) instanceof Uint8Array) contents.set(this, ReadableStream.from([contents.get(this)]));
    return contents.get(this);
  }

  get bodyUsed() {
    return this.#read || contents.get(this)?.locked === true;
  }

  async bytes() {
    if (this.bodyUsed) throw new TypeError("Body is unusable: Body has already been read");
    this.#read = contents.get(this) !== null;
    const chunks = [];
    let size = 0;
    for await (const chunk of this.body ?? []) {
      chunks.push(typeof chunk === "string" ? Buffer.from(chunk) : chunk);
      size += chunk.length;
      if (size > maxBuffered) throw new RangeError("limit exceeded: a body of over 64 MiB must be read as a stream");
    }
    return new Uint8Array(Buffer.concat(chunks).buffer);
  }
  async arrayBuffer() {
    return (await this.bytes()).buffer;
  }
  async blob() {
    return new Blob([await this.bytes()], { type: this.headers.get("content-type") ?? "" });
  }
  async text() {
    const text = host.decodeUTF8(await this.bytes());
    return text.startsWith("\ufeff") ? text.slice(1) : text;
  }
  async json() {
    return JSON.parse(await this.text());
  }
}

// Returns a second copy of the content, and leaves the first readable.
function duplicate(message) {
  if (!(contents.get(message) instanceof ReadableStream)) return contents.get(message);
  const [kept, given] = contents.get(message).tee();
  contents.set(message, kept);
  return given;
}

class Request extends Body {
  constructor(input, options = {}) {
    const base = input instanceof Request ? input : {};
    super(options.body ?? contents.get(base), options.headers ?? base.headers);
    this.url = base.url ?? URL.parse(String(input))?.href;
    if (!this.url) throw new TypeError(`Failed to parse URL from ${input}`);
    this.method = String(options.method ?? base.method ?? "GET").toUpperCase();
    this.redirect = options.redirect ?? base.redirect ?? "follow";
    this.signal = options.signal ?? base.signal;
    if (contents.get(this) && ["GET", "HEAD"].includes(this.method)) throw new TypeError("Request with GET/HEAD method cannot have body.");
  }

  clone() {
    return new Request(this, { body: duplicate(this) });
  }
}

class Response extends Body {
  url = "";
  redirected = false;

  constructor(body, { status = 200, statusText = "", headers } = {}) {
    super(body, headers);
    Object.assign(this, { status, statusText, ok: status >= 200 && status < 300 });
  }

  static json(data, options = {}) {
    return new Response(new Blob([JSON.stringify(data)], { type: "application/json" }), options);
  }

  clone() {
    return Object.assign(new Response(duplicate(this), this), { url: this.url, redirected: this.redirected });
  }
}

async function fetch(input, options) {
  const request = new Request(input, options ?? {});
  const { url, method, redirect, headers, signal } = request;
  signal?.throwIfAborted();
  for (const [name, value] of [["accept", "*/*"], ["user-agent", "telo"]]) {
    if (!headers.has(name)) headers.set(name, value);
  }
  const [answer, abort] = host.fetch({ url, method, redirect, headers: [...headers], body: contents.get(request) });
  signal?.addEventListener("abort", abort, { once: true });
  const failing = (message) => (cause) => {
    throw signal?.aborted ? signal.reason : new TypeError(`${message}: ${cause.message}`, { cause });
  };

  const head = await answer.catch(failing("fetch failed"));
  const chunks = head.body[Symbol.asyncIterator]();
  const isEmpty = method === "HEAD" || [204, 205, 304].includes(head.status);
  if (isEmpty) abort();
  const body = isEmpty ? null : { [Symbol.asyncIterator]: () => ({ next: () => chunks.next().catch(failing("terminated")), return: chunks.return }) };
  return Object.assign(new Response(body, head), { url: head.url, redirected: head.redirected });
}

return { fetch, Request, Response };
