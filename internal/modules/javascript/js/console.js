const maxDepth = 4;

// Renders a value on one line, in Node's notation.
function inspect(subject, outer = []) {
  if (typeof subject === "string") return `'${JSON.stringify(subject).slice(1, -1).replaceAll('\\"', '"')}'`;
  if (typeof subject === "bigint") return `${subject}n`;
  if (typeof subject === "function") return `[Function: ${subject.name || "(anonymous)"}]`;
  if (subject === null || typeof subject !== "object" || subject instanceof RegExp || subject instanceof Error) return String(subject);
  if (subject instanceof Date) return subject.toJSON() ?? "Invalid Date";
  if (outer.includes(subject)) return "[Circular]";
  if (outer.length > maxDepth) return Array.isArray(subject) ? "[Array]" : "[Object]";

  const inner = (member) => inspect(member, [...outer, subject]);
  const enclose = (open, members, close) => (members.length > 0 ? `${open} ${members.join(", ")} ${close}` : open + close);
  const type = subject.constructor?.name ?? "Object";
  if (Array.isArray(subject)) return enclose("[", Array.from(subject, inner), "]");
  if (subject instanceof Set) return enclose(`Set(${subject.size}) {`, Array.from(subject, inner), "}");
  if (subject instanceof Map) return enclose(`Map(${subject.size}) {`, Array.from(subject, (entry) => entry.map(inner).join(" => ")), "}");
  if (ArrayBuffer.isView(subject)) return enclose(`${type}(${subject.length}) [`, Array.from(subject, inner), "]");
  const fields = Object.entries(subject).map(([key, member]) => `${/^[A-Za-z_$][\w$]*$/.test(key) ? key : inspect(key)}: ${inner(member)}`);
  return enclose(type === "Object" ? "{" : `${type} {`, fields, "}");
}

const bare = (subject) => (typeof subject === "string" ? subject : inspect(subject));
const directives = { s: bare, d: Number, i: parseInt, f: parseFloat, j: JSON.stringify, o: inspect, O: inspect, c: () => "" };

function format(args) {
  if (typeof args[0] !== "string" || args.length === 1) return args.map(bare).join(" ");
  const [template, ...rest] = args;
  const filled = template.replace(/%([%sdifjoOc])/g, (written, letter) => {
    if (letter === "%") return "%";
    return rest.length > 0 ? String(directives[letter](rest.shift())) : written;
  });
  return [filled, ...rest.map(bare)].join(" ");
}

const log = (...args) => void host.stdout(`${format(args)}\n`);
const error = (...args) => void host.stderr(`${format(args)}\n`);
const started = new Map();

return {
  console: {
    log, info: log, debug: log, table: log, error, warn: error, trace: error,
    dir: (subject) => log(inspect(subject)),
    assert: (holds, ...args) => (holds ? undefined : error(args.length > 0 ? `Assertion failed: ${format(args)}` : "Assertion failed")),
    time: (label = "default") => void started.set(label, host.elapsed()),
    timeEnd(label = "default") {
      if (started.has(label)) log(`${label}: ${(host.elapsed() - started.get(label)).toFixed(3)}ms`);
      started.delete(label);
    },
  },
};
