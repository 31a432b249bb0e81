// A ReadableStream that pulls from its source only when it is read.
class ReadableStream {
  #source;
  #controller;
  #queue = [];
  #readers = [];
  #closed = false;
  #failure;
  #pulling = true;
  #pullAgain = false;
  #locked = false;

  constructor(source = {}) {
    const stream = this;
    this.#source = source;
    this.#controller = {
      get desiredSize() {
        return 1 - stream.#queue.length;
      },
      enqueue: (chunk) => this.#change(() => this.#queue.push(chunk)),
      close: () => this.#change(() => (this.#closed = true)),
      error: (reason) => this.#change(() => (this.#failure ??= { reason })),
    };
    this.#after(source.start?.(this.#controller));
  }

  static from(iterable) {
    const iterator = (iterable[Symbol.asyncIterator] ?? iterable[Symbol.iterator]).call(iterable);
    return new ReadableStream({
      async pull(controller) {
        const { value, done } = await iterator.next();
        done ? controller.close() : controller.enqueue(value);
      },
      cancel: () => iterator.return?.(),
    });
  }

  #change(change) {
    change();
    while (this.#readers.length > 0 && (this.#failure || this.#closed || this.#queue.length > 0)) {
      const { resolve, reject } = this.#readers.shift();
      if (this.#failure) reject(this.#failure.reason);
      else resolve({ done: this.#queue.length === 0, value: this.#queue.shift() });
    }
    if (this.#readers.length > 0) this.#pull();
  }

  #pull() {
    this.#pullAgain = this.#pulling;
    if (this.#pulling) return;
    this.#pulling = true;
    this.#after(Promise.resolve().then(() => this.#source.pull?.(this.#controller)));
  }

  #after(work) {
    Promise.resolve(work).then(() => {
      this.#pulling = false;
      if (this.#pullAgain && this.#readers.length > 0) this.#pull();
    }, this.#controller.error);
  }

  get locked() {
    return this.#locked;
  }

  async cancel(reason) {
    this.#queue = [];
    if (this.#closed || this.#failure) return;
    this.#controller.close();
    await this.#source.cancel?.(reason);
  }

  getReader() {
    if (this.#locked) throw new TypeError("Invalid state: ReadableStream is locked");
    this.#locked = true;
    return {
      read: () => new Promise((resolve, reject) => this.#change(() => this.#readers.push({ resolve, reject }))),
      cancel: (reason) => this.cancel(reason),
      releaseLock: () => void (this.#locked = false),
    };
  }

  tee() {
    const reader = this.getReader();
    const open = new Set();
    let reading;
    const pull = () => (reading ??= reader.read().then(({ value, done }) => {
      reading = undefined;
      for (const controller of open) done ? controller.close() : controller.enqueue(value);
    }));
    const branch = (controller) => new ReadableStream({
      start: (own) => open.add((controller = own)),
      pull,
      cancel: (reason) => open.delete(controller) && open.size === 0 && reader.cancel(reason),
    });
    return [branch(), branch()];
  }

  values() {
    const reader = this.getReader();
    const iterator = {
      next: reader.read,
      return: (value) => reader.cancel().then(() => ({ value, done: true })),
      [Symbol.asyncIterator]: () => iterator,
    };
    return iterator;
  }

  [Symbol.asyncIterator]() {
    return this.values();
  }
}

return { ReadableStream };
