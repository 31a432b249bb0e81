const active = new Map();
let lastId = 0;

class Timeout {
  #id = ++lastId;
  #fire;
  #delay;
  #clear;

  constructor(callback, args, delay, repeats) {
    if (typeof callback !== "function") throw new TypeError('The "callback" argument must be of type function');
    this.#delay = delay;
    this.#fire = () => {
      active.delete(this.#id);
      if (repeats) this.refresh();
      callback(...args);
    };
    this.refresh();
  }

  refresh() {
    this.#clear?.();
    // A timer that is cleared while it waits for its turn must not fire.
    const clear = host.schedule(this.#delay, () => this.#clear === clear && this.#fire());
    this.#clear = clear;
    active.set(this.#id, this);
    return this;
  }

  close() {
    this.#clear?.();
    this.#clear = undefined;
    active.delete(this.#id);
    return this;
  }

  // No timer keeps the application alive.
  ref() {
    return this;
  }
  unref() {
    return this;
  }
  hasRef() {
    return false;
  }
  [Symbol.toPrimitive]() {
    return this.#id;
  }
}

const clamp = (delay) => (Number(delay) >= 1 && Number(delay) < 2 ** 31 ? Number(delay) : 1);
const clear = (timer) => void active.get(Number(timer))?.close();

return {
  setTimeout: (callback, delay, ...args) => new Timeout(callback, args, clamp(delay), false),
  setInterval: (callback, delay, ...args) => new Timeout(callback, args, clamp(delay), true),
  setImmediate: (callback, ...args) => new Timeout(callback, args, 0, false),
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
  queueMicrotask: (callback) => void Promise.resolve().then(() => callback()).catch(host.uncaught),
};
