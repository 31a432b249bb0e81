// Only the parts of process that reach nothing outside the application.
const output = (write) => ({
  write(chunk) {
    write(typeof chunk === "string" ? chunk : host.decodeUTF8(chunk));
    return true;
  },
});

return {
  performance: { now: () => host.elapsed(), timeOrigin: Date.now() - host.elapsed() },
  process: {
    env: {},
    stdout: output(host.stdout),
    stderr: output(host.stderr),
    nextTick: (callback, ...args) => queueMicrotask(() => callback(...args)),
    hrtime: { bigint: () => BigInt(Math.round(host.elapsed() * 1e6)) },
  },
};
