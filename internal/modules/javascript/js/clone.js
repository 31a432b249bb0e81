function clone(source, copies) {
  if (typeof source === "function" || typeof source === "symbol" || source instanceof Promise) {
    throw new DOMException(`${String(source)} could not be cloned.`, "DataCloneError");
  }
  if (source === null || typeof source !== "object") return source;
  if (copies.has(source)) return copies.get(source);
  const copy = shell(source);
  copies.set(source, copy);
  if (source instanceof Map) {
    for (const [key, member] of source) copy.set(clone(key, copies), clone(member, copies));
  } else if (source instanceof Set) {
    for (const member of source) copy.add(clone(member, copies));
  } else if (!ArrayBuffer.isView(source)) {
    for (const key of Object.keys(source)) {
      Object.defineProperty(copy, key, { value: clone(source[key], copies), writable: true, enumerable: true, configurable: true });
    }
  }
  return copy;
}

// Copies all of an object but its members.
function shell(source) {
  if (Array.isArray(source)) return new Array(source.length);
  if (source instanceof Date) return new Date(source.getTime());
  if (source instanceof RegExp) return new RegExp(source.source, source.flags);
  if (source instanceof Map) return new Map();
  if (source instanceof Set) return new Set();
  if (source instanceof ArrayBuffer) return source.slice(0);
  if (source instanceof DataView) return new DataView(source.buffer.slice(0), source.byteOffset, source.byteLength);
  if (ArrayBuffer.isView(source)) return new globalThis[source[Symbol.toStringTag]](source);
  if (source instanceof Error) return Object.defineProperty(new Error(source.message), "name", { value: source.name, writable: true, configurable: true });
  return {};
}

return { structuredClone: (source) => clone(source, new Map()) };
