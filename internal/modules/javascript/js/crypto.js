const { viewOf } = host.library("buffer");

return {
  crypto: {
    randomUUID: () => host.uuid(),
    getRandomValues(array) {
      if (!ArrayBuffer.isView(array)) throw new TypeError("The argument must be a typed array");
      host.randomize(viewOf(array));
      return array;
    },
    subtle: { digest: async (algorithm, data) => host.digest(algorithm.name ?? algorithm, viewOf(data)) },
  },
};
