// Drives the async generators that esbuild has rewritten as plain ones. These replace esbuild's own
// helpers, which skip the rest of a `finally` that awaits while its generator is being closed.
class Await {
  constructor(value) {
    this.value = value;
  }
}

class Delegation {
  constructor(iterable) {
    this.iterator = (iterable[Symbol.asyncIterator] ?? iterable[Symbol.iterator]).call(iterable);
  }
}

class AsyncGenerator {
  #body;
  // The iterator of a yield* in progress.
  #delegate;
  #waiting = 0;
  #last;

  constructor(body) {
    this.#body = body;
  }

  next(value) {
    return this.#enqueue("next", value);
  }
  throw(error) {
    return this.#enqueue("throw", error);
  }
  return(value) {
    return this.#enqueue("return", value);
  }
  [Symbol.asyncIterator]() {
    return this;
  }

  #enqueue(method, argument) {
    const resume = () => this.#resume(method, argument).finally(() => this.#waiting--);
    return (this.#last = this.#waiting++ > 0 ? Promise.resolve(this.#last).then(resume, resume) : resume());
  }

  async #resume(method, argument) {
    for (;;) {
      const delegated = this.#delegate?.[method] !== undefined;
      if (!delegated) this.#delegate = undefined;
      const own = delegated ? undefined : this.#body[method](argument);
      if (own?.done) return { value: await own.value, done: true };
      try {
        if (delegated) {
          const step = await this.#delegate[method](argument);
          if (!step.done) return { value: await step.value, done: false };
          [this.#delegate, method, argument] = [undefined, method === "return" ? "return" : "next", step.value];
        } else if (own.value instanceof Delegation) {
          [this.#delegate, method, argument] = [own.value.iterator, "next", undefined];
        } else if (own.value instanceof Await) {
          [method, argument] = ["next", await own.value.value];
        } else {
          return { value: await own.value, done: false };
        }
      } catch (error) {
        [this.#delegate, method, argument] = [undefined, "throw", error];
      }
    }
  }
}

return {
  __await: Await,
  __asyncGenerator: (self, args, body) => new AsyncGenerator(body.apply(self, args)),
  *__yieldStar(iterable) {
    return yield new Delegation(iterable);
  },
};
