class DOMException extends Error {
  constructor(message = "", name = "Error") {
    super(message);
    Object.defineProperty(this, "name", { value: name, writable: true, configurable: true });
  }
}

class Event {
  constructor(type) {
    this.type = String(type);
  }
}

class EventTarget {
  #listeners = [];

  addEventListener(type, listener, options) {
    if (this.#listeners.some((known) => known.type === type && known.listener === listener)) return;
    this.#listeners.push({ type, listener, once: options?.once });
  }

  removeEventListener(type, listener) {
    this.#listeners = this.#listeners.filter((known) => known.type !== type || known.listener !== listener);
  }

  dispatchEvent(event) {
    event.target = this;
    for (const { type, listener, once } of this.#listeners.filter((known) => known.type === event.type)) {
      if (once) this.removeEventListener(type, listener);
      try {
        typeof listener === "function" ? listener.call(this, event) : listener.handleEvent(event);
      } catch (thrown) {
        host.uncaught(thrown);
      }
    }
    return true;
  }
}

function abort(signal, reason = new DOMException("This operation was aborted", "AbortError")) {
  if (!signal.aborted) {
    Object.assign(signal, { aborted: true, reason });
    const event = new Event("abort");
    signal.dispatchEvent(event);
    signal.onabort?.(event);
  }
  return signal;
}

class AbortSignal extends EventTarget {
  aborted = false;
  reason = undefined;
  onabort = null;

  throwIfAborted() {
    if (this.aborted) throw this.reason;
  }

  static abort(reason) {
    return abort(new AbortSignal(), reason);
  }

  static timeout(milliseconds) {
    const signal = new AbortSignal();
    setTimeout(() => abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError")), milliseconds);
    return signal;
  }

  static any(sources) {
    const signal = new AbortSignal();
    for (const source of sources) {
      if (source.aborted) return abort(signal, source.reason);
      source.addEventListener("abort", () => abort(signal, source.reason), { once: true });
    }
    return signal;
  }
}

class AbortController {
  signal = new AbortSignal();
  abort(reason) {
    abort(this.signal, reason);
  }
}

return { AbortController, AbortSignal, DOMException, Event, EventTarget };
