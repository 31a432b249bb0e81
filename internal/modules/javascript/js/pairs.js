// The ordered names and values of a URLSearchParams or a FormData.
const list = Symbol("list");

class Pairs {
  constructor(pairs = []) {
    Object.defineProperty(this, list, { value: pairs, writable: true });
  }

  append(name, value) {
    this[list].push([String(name), value]);
  }
  set(name, value) {
    const first = this[list].findIndex(([known]) => known === String(name));
    this[list] = this[list].filter(([known]) => known !== String(name));
    this[list].splice(first < 0 ? Infinity : first, 0, [String(name), value]);
  }
  delete(name, value) {
    this[list] = this[list].filter(([known, held]) => known !== String(name) || (value !== undefined && held !== String(value)));
  }
  getAll(name) {
    return this[list].filter(([known]) => known === String(name)).map(([, value]) => value);
  }
  get(name) {
    return this.getAll(name)[0] ?? null;
  }
  has(name, value) {
    return this.getAll(name).some((held) => value === undefined || held === String(value));
  }

  entries() {
    return this[list].map((pair) => [...pair]).values();
  }
  keys() {
    return this[list].map(([name]) => name).values();
  }
  values() {
    return this[list].map(([, value]) => value).values();
  }
  forEach(visit, self) {
    for (const [name, value] of this) visit.call(self, value, name, this);
  }
  [Symbol.iterator]() {
    return this.entries();
  }
}

return { Pairs, list };
