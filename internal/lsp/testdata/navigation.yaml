# Each case asks for a hover and a definition at ▮. See editCase for the fields.
- name: a built-in kind
  old: "kind: Http.Server"
  new: "kind: Ht▮tp.Server"
  shows: ["Http.Server: Telo.Service"]
- name: a kind of a local library
  file: parts/sale.yaml
  old: "Billing.Discount"
  new: "▮Billing.Discount"
  shows: ["Takes a share off a price.", "Required fields: `percent`."]
  leads: ["billing/telo.yaml: kind: Telo.Definition"]
- name: the kind of the module
  old: "kind: Telo.Application"
  new: "kind: Telo.Appl▮ication"
  shows: ["A module that runs."]
- name: a field
  file: parts/sale.yaml
  old: "percent: 10"
  new: "percent: 10\nround▮ing: up"
  shows: ['rounding: "up" | "down" | "null"', "Where half a cent goes.", 'Default: `"down"`.']
  leads: ["billing/telo.yaml: rounding: { enum"]
- { name: a reference slot, old: "mount: !ref", new: "mo▮unt: !ref", shows: ["mount: !ref Telo.Mount"] }
- { name: a step's field, old: "invoke: !ref Billing", new: "inv▮oke: !ref Billing", shows: ["The resource to call."] }
- { name: a call's input, old: "{ net: 100 }", new: "{ n▮et: 100 }", shows: ["net: integer", "The price in cents."] }
- { name: a tag, old: "!interpolate", new: "!inter▮polate", shows: ["Text with expressions"] }
- name: a reference
  old: "- !ref main"
  new: "- !ref main▮"
  shows: ["main: Telo.Sequence", "Greets and bills.", "Inputs: `orders`."]
  leads: ["telo.yaml: kind: Telo.Sequence"]
- name: a reference that does not fit
  old: "mount: !ref api"
  new: "mount: !ref Self.ma▮in"
  shows: ["Telo.Sequence"]
  leads: ["telo.yaml: kind: Telo.Sequence"]
- name: a reference into a library
  old: "handler: !ref Billing.total"
  new: "handler: !ref Billing.to▮tal"
  shows: ["Billing.total: Telo.Value", "Result: `gross`."]
  leads: ["billing/telo.yaml: kind: Telo.Value"]
- name: a reference into an included file
  old: "!ref Console.writeLine"
  new: "!ref sa▮le"
  shows: ["sale: Billing.Discount"]
  leads: ["parts/sale.yaml: kind: Billing.Discount"]
- name: a reference to later in its line
  append: "{ kind: Telo.Sequence, metadata: { name: s }, steps: [{ name: 😀, invoke: !ref i▮n }], with: [{ kind: Telo.Value, metadata: { name: in }, value: 1 }] }"
  shows: ["in: Telo.Value"]
  leads: ["telo.yaml: { kind: Telo.Value, metadata: { name: in }"]
- { name: a reference to nothing, old: "- !ref main", new: "- !ref mi▮an" }
- { name: an import's source, old: "./billing", new: "./bil▮ling", shows: ["Adds tax"], leads: ["billing/telo.yaml: kind: Telo.Library"] }
- { name: an import's alias, old: "  Billing:", new: "  Bil▮ling:", shows: ["Adds tax"], leads: ["billing/telo.yaml: kind: Telo.Library"] }
- { name: a built-in import, old: "builtin:http-server", new: "builtin:ht▮tp-server", shows: [": HttpServer"] }
- { name: a pinned import, old: "builtin:http-server", new: "builtin:ht▮tp-server@0.44.2", shows: [": HttpServer"] }
- { name: an include, old: "parts/*.yaml", new: "par▮ts/*.yaml", leads: ["parts/sale.yaml: kind: Billing.Discount"] }
- name: a variable
  old: "variables.audience"
  new: "variables.aud▮ience"
  shows: ["audience: string", "Who is greeted."]
  leads: ["telo.yaml: audience: { env"]
- { name: a port, old: "ports.http", new: "ports.▮http", shows: ["http: int"], leads: ["telo.yaml: http: { env"] }
- { name: a step, old: "secrets.token)", new: "steps.bi▮ll.result)", shows: ["bill: map"], leads: ["telo.yaml: name: bill"] }
- name: a step's result
  old: "size(secrets.token)"
  new: "steps.bill.result.gr▮oss"
  shows: ["gross: double", "The price with tax."]
  leads: ["telo.yaml: name: bill"]
- { name: an input, old: "secrets.token)", new: "inputs.ord▮ers)", shows: ["orders: list<map>"], leads: ["telo.yaml: orders: { type"] }
- name: a part of a request
  old: "request.query.cents"
  new: "request.query.ce▮nts"
  shows: ["cents: int", "The price before tax."]
  leads: ["telo.yaml: cents: { type: integer, description"]
- name: a resource in an expression
  old: "secrets.token)"
  new: "resources.ser▮ver)"
  shows: ["server: Http.Server"]
  leads: ["telo.yaml: kind: Http.Server"]
- { name: a function, old: "size(secrets", new: "si▮ze(secrets", shows: ["size(", "): int"] }
- name: a module's function
  old: "size(secrets.token)"
  new: "Self.tw▮ice(2)"
  shows: ["twice(amount: int): int", "Doubles a number."]
  leads: ["telo.yaml: kind: Telo.Function"]
- { name: self, file: billing/telo.yaml, old: "self.percent", new: "self.per▮cent", shows: ["percent: double"], leads: ["billing/telo.yaml: percent: { type"] }
- name: while another document does not parse
  old: "- !ref main"
  new: "- !ref m▮ain"
  also: { old: "path: /total", new: "path: [/total" }
  shows: ["main: Telo.Sequence"]
  leads: ["telo.yaml: kind: Telo.Sequence"]
