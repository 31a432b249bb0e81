// What Go needs of JavaScript, and the globals.
const { Date, Error, Map, Set, ArrayBuffer, DataView, Uint8Array } = globalThis;

class Stream {
  #source;
  constructor(source) {
    this.#source = source;
  }
  [Symbol.asyncIterator]() {
    return this.#source[Symbol.asyncIterator]();
  }
}

class Duration {
  constructor(nanoseconds) {
    this.seconds = nanoseconds / 1000000000n;
    this.nanos = Number(nanoseconds % 1000000000n);
  }
  valueOf() {
    return Number(this.seconds) * 1e3 + this.nanos / 1e6;
  }
  toString() {
    return `${this.valueOf() / 1e3}s`;
  }
  toJSON() {
    return this.toString();
  }
}

// Telo's mark on an error that a manifest may catch by its code.
const coded = Symbol.for("telo.InvokeError");

const define = (name, value) => Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
define("Stream", Stream);
define("global", globalThis);

const libraries = {
  buffer: ["Buffer"],
  clone: ["structuredClone"],
  console: ["console"],
  crypto: ["crypto"],
  events: ["AbortController", "AbortSignal", "DOMException", "Event", "EventTarget"],
  fetch: ["fetch", "Request", "Response"],
  form: ["Blob", "File", "FormData"],
  headers: ["Headers"],
  process: ["performance", "process"],
  readable: ["ReadableStream"],
  text: ["atob", "btoa", "TextDecoder", "TextEncoder"],
  timers: ["clearImmediate", "clearInterval", "clearTimeout", "queueMicrotask", "setImmediate", "setInterval", "setTimeout"],
  url: ["URL", "URLSearchParams"],
};
for (const [library, names] of Object.entries(libraries)) {
  for (const name of names) {
    Object.defineProperty(globalThis, name, {
      configurable: true,
      get: () => define(name, host.library(library)[name])[name],
      set: (value) => define(name, value),
    });
  }
}

Array.fromAsync ??= async (items, map = (item) => item) => {
  const collected = [];
  for await (const item of items) collected.push(await map(item, collected.length));
  return collected;
};
Object.defineProperty(Array, "fromAsync", { enumerable: false });
Error.captureStackTrace ??= () => {};

// Integers arrive as BigInt, and Telo lets JSON.stringify write their digits.
Object.defineProperty(BigInt.prototype, "toJSON", {
  value() {
    return JSON.rawJSON(this.toString());
  },
  writable: true,
  configurable: true,
});

const { localeCompare } = String.prototype;
String.prototype.localeCompare = function (other, locale, options) {
  if (!(locale ?? options)) return localeCompare.call(this, other);
  return host.library("locale").compare(String(this), String(other), locale, options);
};
Number.prototype.toLocaleString = function (locale, options) {
  return host.library("locale").formatNumber(this, locale, options);
};
BigInt.prototype.toLocaleString = function (locale, options) {
  if (!Number.isSafeInteger(Number(this))) throw host.library("locale").unsupported("Formatting an integer past 2^53");
  return Number(this).toLocaleString(locale, options);
};
for (const name of ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]) {
  Date.prototype[name] = function (locale, options) {
    return host.library("locale").formatDate(this, name, locale, options);
  };
}

return {
  telo: Object.freeze({ Stream }),

  enter(work, uncaught) {
    try {
      work();
    } catch (thrown) {
      uncaught(thrown);
    }
  },

  async settle(produce, succeed, fail) {
    try {
      succeed(await produce());
    } catch (thrown) {
      fail(thrown);
    }
  },

  newDate: (milliseconds) => new Date(milliseconds),
  newDuration: (nanoseconds) => new Duration(nanoseconds),
  newError: (message, code, data) => Object.assign(new Error(message), code && { code }, data !== undefined && { data }),

  describe(thrown) {
    try {
      const message = typeof thrown?.message === "string" ? thrown.message : String(thrown);
      return thrown?.[coded] === true ? { message, code: String(thrown.code), data: thrown.data } : { message };
    } catch {
      return { message: "the script threw a value that cannot be read" };
    }
  },

  // An item crosses in a list of one, so that a promise does not unwrap it and undefined can mean the end.
  newStream(read, release) {
    let last = Promise.resolve();
    const iterator = {
      next() {
        const item = last.then(read);
        last = item.catch(() => {});
        return item.then((item) => ({ value: item?.[0], done: !item }));
      },
      return: (value) => release().then(() => ({ value, done: true })),
      [Symbol.asyncIterator]: () => iterator,
    };
    return new Stream(iterator);
  },

  iterate(iterable) {
    const iterator = iterable[Symbol.asyncIterator]();
    let ended = false;
    return {
      async next() {
        try {
          const step = await iterator.next();
          ended = step.done;
          return ended ? undefined : [step.value];
        } catch (thrown) {
          ended = true;
          throw thrown;
        }
      },
      close: () => ended || iterator.return?.(),
    };
  },

  // Returns something nearer to plain data, or the object itself.
  simplified(object) {
    if (object instanceof Map) return Object.fromEntries(object);
    if (object instanceof Set) return [...object];
    if (object instanceof ArrayBuffer) return new Uint8Array(object);
    if (object instanceof DataView) return new Uint8Array(object.buffer, object.byteOffset, object.byteLength);
    if (ArrayBuffer.isView(object)) return Array.from(object);
    if (typeof object.toJSON === "function") return object.toJSON();
    if (object instanceof Error) return { name: object.name, message: object.message, ...object };
    return object;
  },
};
