function normalName(name) {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new TypeError(`"${name}" is an invalid header name.`);
  return String(name).toLowerCase();
}

function normalValue(value) {
  const text = String(value).trim();
  if (/[\0\r\n]/.test(text)) throw new TypeError("A header's value cannot hold a line break.");
  return text;
}

class Headers {
  #fields = new Map();

  constructor(initial) {
    for (const [name, value] of initial?.[Symbol.iterator] ? initial : Object.entries(initial ?? {})) this.append(name, value);
  }

  append(name, value) {
    name = normalName(name);
    this.#fields.set(name, [...(this.#fields.get(name) ?? []), normalValue(value)]);
  }
  set(name, value) {
    this.#fields.set(normalName(name), [normalValue(value)]);
  }
  get(name) {
    return this.#fields.get(normalName(name))?.join(", ") ?? null;
  }
  getSetCookie() {
    return [...(this.#fields.get("set-cookie") ?? [])];
  }
  has(name) {
    return this.#fields.has(normalName(name));
  }
  delete(name) {
    this.#fields.delete(normalName(name));
  }

  *entries() {
    for (const name of [...this.#fields.keys()].sort()) {
      for (const value of name === "set-cookie" ? this.getSetCookie() : [this.get(name)]) yield [name, value];
    }
  }
  *keys() {
    for (const [name] of this) yield name;
  }
  *values() {
    for (const [, value] of this) yield value;
  }
  forEach(visit, self) {
    for (const [name, value] of this) visit.call(self, value, name, this);
  }
  [Symbol.iterator]() {
    return this.entries();
  }
}

return { Headers };
