// The URL of goja_nodejs gets origins, relative paths and searchParams wrong, so Go's side is a WHATWG parser.
const { Pairs, list } = host.library("pairs");

const percentEncode = (special) => `%${special.charCodeAt(0).toString(16).toUpperCase()}`;
const encode = (text) => encodeURIComponent(text.toWellFormed()).replace(/[!'()~]/g, percentEncode).replaceAll("%20", "+");
const decode = (text) => text.replaceAll("+", " ").replace(/(%[0-9a-f]{2})+/gi, (run) => host.decodeUTF8(Uint8Array.fromHex(run.replaceAll("%", ""))));

const parseQuery = (query) => query.replace(/^\?/, "").split("&").filter(Boolean).map((pair) => {
  const [name, ...value] = pair.split("=");
  return [decode(name), decode(value.join("="))];
});

// Keys the function by which a URL hears of changes to its searchParams.
const changed = Symbol("changed");

class URLSearchParams extends Pairs {
  constructor(initial = "") {
    if (initial === null || typeof initial !== "object") {
      super(parseQuery(String(initial ?? "")));
    } else {
      super(Array.from(initial[Symbol.iterator] ? initial : Object.entries(initial), ([name, value]) => [String(name), String(value)]));
    }
  }

  append(name, value) {
    super.append(name, String(value));
    this[changed]?.();
  }
  set(name, value) {
    super.set(name, String(value));
    this[changed]?.();
  }
  delete(name, value) {
    super.delete(name, value);
    this[changed]?.();
  }
  sort() {
    this[list].sort(([a], [b]) => (a < b ? -1 : Number(a > b)));
    this[changed]?.();
  }
  get size() {
    return this[list].length;
  }
  toString() {
    return this[list].map((pair) => pair.map(encode).join("=")).join("&");
  }
}

function parse(address, base = "") {
  const parts = host.parseURL(String(address), String(base));
  if (!parts) throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL" });
  return parts;
}

class URL {
  #parts;
  #searchParams;

  constructor(address, base) {
    this.#parts = parse(address, base);
  }

  static parse(address, base) {
    return URL.canParse(address, base) ? new URL(address, base) : null;
  }
  static canParse(address, base = "") {
    return host.parseURL(String(address), String(base)) !== null;
  }

  static {
    for (const part of ["href", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"]) {
      Object.defineProperty(this.prototype, part, {
        get() {
          return this.#parts[part];
        },
        set(text) {
          this.#parts = part === "href" ? parse(text) : host.changeURL(this.href, part, String(text));
          if (this.#searchParams) this.#searchParams[list] = parseQuery(this.search);
        },
      });
    }
  }

  get origin() {
    return this.#parts.origin;
  }
  get searchParams() {
    return (this.#searchParams ??= Object.defineProperty(new URLSearchParams(this.search), changed, {
      value: () => (this.#parts = host.changeURL(this.href, "search", String(this.#searchParams))),
    }));
  }
  toString() {
    return this.href;
  }
  toJSON() {
    return this.href;
  }
}

return { URL, URLSearchParams };
