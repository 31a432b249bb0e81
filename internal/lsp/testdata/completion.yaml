# Each case edits a file of shop/, by default telo.yaml, and asks at ▮. See editCase for the fields.

# Kinds
- name: the kinds of a document
  append: "kind: ▮"
  offers: [Http.Api, Billing.Discount, Telo.Sequence, Telo.Definition, Telo.Abstract]
  lacks: [Billing.Secret, Telo.Invocable, Telo.Module, Telo.Application, Telo.PublicUrl]
- name: a kind replaces the whole name
  append: "kind: Http.S▮erv\nmetadata: { name: other }"
  pick: Http.Static
  writes: "kind: Http.Static"
- name: the kinds that fit a slot
  old: "mount: !ref api"
  new: "mount: { kind: ▮ }"
  offers: [Http.Api, Http.Static]
  lacks: [Http.Server, Telo.Value, Telo.Definition]
- name: the kinds of a scope
  old: "steps:\n"
  new: "with:\n  - kind: ▮\nsteps:\n"
  offers: [Http.Server, Telo.Value]
- name: an empty manifest
  whole: "kind: Telo.▮"
  offers: [Telo.Application, Telo.Library]
- name: the first key of an empty manifest
  whole: "▮"
  only: [kind, metadata]
- name: a kind in plain data is no kind
  append: "kind: Telo.Value\nmetadata: { name: v }\nvalue:\n  kind: ▮"
  only: []
- name: capabilities
  file: billing/telo.yaml
  old: "capability: Telo.Invocable"
  new: "capability: ▮"
  offers: [Telo.Invocable, Telo.Service]
  lacks: [Telo.Executable, Telo.Value, Self.Secret]
- name: the kind of a definition's type
  file: billing/telo.yaml
  old: "invoke: !ref compute"
  new: "invoke: !ref compute\ninputType: { kind: ▮ }"
  only: [Telo.JsonSchema]
- name: exported kinds
  file: billing/telo.yaml
  old: "[Discount]"
  new: "[▮]"
  only: [Discount, Secret]
- name: types of needs
  old: "\nports:\n"
  new: "\nneeds:\n  dir: { kind: ▮ }\nports:\n"
  offers: [Telo.DurableDirectory]
  lacks: [Telo.Value]

# Fields
- name: the missing fields, the required ones first
  append: "kind: Billing.Discount\nmetadata: { name: other }\nactive: true\n▮"
  only: [percent, rounding]
  pick: percent
  writes: "percent: "
- name: a resource that has no name yet
  append: "kind: Billing.Discount\n▮"
  only: [metadata, percent, rounding, active]
- name: a key between others
  old: "port: !cel ports.http\n"
  new: "port: !cel ports.http\nho▮\n"
  offers: [host]
  lacks: [port, mounts]
- name: a key that has its colon
  old: "port: !cel ports.http\n"
  new: "po▮t: 80\n"
  pick: port
  writes: "port: 80"
- name: a nested map
  old: "      path: /total\n"
  new: "      ▮\n"
  only: [path, query, body, headers]
- name: a flow map that is not closed
  old: "- path: /\n    mount: !ref api"
  new: "- { path: /, mo▮"
  offers: [mount]
  lacks: [path]
- name: the application's own fields
  old: "\nports:\n"
  new: "\n▮\nports:\n"
  offers: [logging, needs]
  lacks: [ports, exports]
- name: metadata
  append: "kind: Telo.Value\nmetadata:\n  ▮"
  only: [name, description]
- name: an inline resource
  old: "invoke: !ref Console.writeLine"
  new: "invoke:\n      kind: Billing.Discount\n      ▮"
  only: [metadata, percent, rounding, active]
- name: a resource of an unknown kind has no fields
  append: "kind: Nope.Thing\nmetadata: { name: n }\n▮"
  only: []
- name: a new step
  old: "  - name: hidden\n"
  new: "  - ▮\n  - name: hidden\n"
  offers: [name, invoke, if, while, switch, try, throw, value]
- name: a step has one form
  old: "    inputs: { net: 100 }"
  new: "    ▮"
  only: [inputs, when, timeout, retry]
- name: a nested step
  old: "    value: !cel size(secrets.token)"
  new: "    try:\n      - name: inner\n        if: !cel true\n        ▮"
  only: [then, else, elseif]
- name: the inputs of a step's target
  old: "inputs: { net: 100 }"
  new: "inputs: { ▮ }"
  only: [net]
- name: the inputs of a route's handler
  old: "inputs: { net: !cel request.query.cents }"
  new: "inputs:\n      ▮"
  only: [net]
- name: the variables of a library
  old: "{ rate: 0.2 }"
  new: "{ ▮ }"
  only: [rate]
- name: a value with a declared type
  file: billing/telo.yaml
  old: "  gross: !cel double(inputs.net) * (1.0 + variables.rate)"
  new: "  ▮"
  only: [gross]
- name: the keywords of a schema
  old: "cents: { type: integer, description: The price before tax. }"
  new: "cents: { type: integer, ▮ }"
  offers: [minimum, default]
  lacks: [type, kind]
- name: the fields of a definition
  file: billing/telo.yaml
  old: "invoke: !ref compute"
  new: "▮"
  offers: [invoke, inputType, result]
  lacks: [schema]
- name: an included file
  file: parts/sale.yaml
  old: "percent: 10"
  new: "percent: 10\n▮"
  only: [rounding, active]

# Values
- name: an enum
  append: "kind: Billing.Discount\nmetadata: { name: other }\nrounding: ▮"
  only: [up, down, "null"]
  pick: "null"
  writes: 'rounding: "null"'
- name: an enum in open quotes
  old: "method: GET"
  new: 'method: "P▮'
  pick: POST
  writes: '      method: "POST'
- name: a boolean
  append: "kind: Billing.Discount\nmetadata: { name: other }\nactive: ▮"
  only: ["true", "false"]
- name: tags
  old: "mount: !ref api"
  new: "mount: !r▮"
  pick: "!ref"
  writes: "    mount: !ref"
- name: nothing in a comment
  append: "kind: Telo.Value # see ▮\nmetadata: { name: v }"
  only: []
- name: nothing in a text
  append: "kind: Telo.Value\nmetadata: { name: v }\nvalue: |\n  one\n  ▮"
  only: []

# Imports
- name: built-in modules
  old: "builtin:console"
  new: "builtin:co▮"
  offers: ["builtin:console", "builtin:sql"]
  pick: builtin:console
  writes: "  Console: builtin:console"
- name: the source of a long import
  old: "source: ./billing"
  new: "source: ▮"
  offers: ["builtin:sql"]
- name: a whole import
  old: "  Billing:\n"
  new: "  Ca▮\n  Billing:\n"
  lacks: [Console]
  pick: Cache
  writes: "  Cache: builtin:cache"

# References
- name: only what fits the slot
  old: "mount: !ref api"
  new: "mount: !ref ▮"
  only: [api]
- name: a reference gets its tag
  old: "mount: !ref api"
  new: "mount: ▮"
  pick: api
  writes: "    mount: !ref api"
- name: what a step can call
  old: "invoke: !ref Console.writeLine"
  new: "invoke: !ref ▮"
  offers: [sale, Billing.total, Console.writeLine]
  lacks: [api, server, Order, main, Billing.private, Billing]
- name: targets in a list that is not closed
  old: "targets:\n  - !ref main\n  - !ref server"
  new: "targets: [!ref main, !ref ▮"
  only: [server, main]
- name: a new target
  old: "  - !ref server"
  new: "  - se▮"
  pick: server
  writes: "  - !ref server"
- name: types
  append: "kind: Telo.Value\nmetadata: { name: v }\ninputType: !ref ▮\nvalue: 1"
  only: [Order]
- { name: types in a schema, old: '{ $ref: "telo://Self/Order" }', new: "!ref ▮", only: [Order] }
- name: a scope's resources in its steps
  append: |-
    kind: Telo.Sequence
    metadata: { name: scoped }
    with: [{ kind: Telo.Value, metadata: { name: inner }, value: 1 }]
    steps:
      - { name: a, invoke: !ref ▮ }
  offers: [inner, main]
- name: a body's resources
  file: billing/telo.yaml
  old: "invoke: !ref compute"
  new: "invoke: !ref ▮"
  offers: [compute]

# Expressions
- name: the variables and functions of a step
  old: "size(secrets.token)"
  new: "▮"
  offers: [variables, secrets, ports, resources, steps, inputs, size, has, Self]
  lacks: [request, error, startsWith]
- { name: variables, old: "secrets.token)", new: "variables.▮)", only: [audience] }
- { name: secrets in a call that is not closed, old: "secrets.token)", new: "secrets.▮", only: [token] }
- { name: ports, old: "ports.http", new: "ports.h▮", only: [http] }
- name: resources
  old: "secrets.token)"
  new: "resources.▮)"
  offers: [server, sale, Billing]
- { name: only earlier steps, old: "variables.audience }}", new: "steps.▮ }}", only: [bill] }
- { name: the result of a step, old: "secrets.token)", new: "steps.bill.result.▮)", only: [gross] }
- { name: a route's request, old: "request.query.cents", new: "request.▮", offers: [query, headers, method] }
- { name: a request's schema, old: "request.query.cents", new: "request.query.▮", only: [cents] }
- { name: a handler's result, old: "!cel result", new: "!cel result.▮", only: [gross] }
- { name: the item of a loop, old: "size(secrets.token)", new: '"inputs.orders.map(o, o.▮', only: [id, cents] }
- { name: half a choice, old: "size(secrets.token)", new: '"inputs.orders.all(o, true ? o.▮"', only: [id, cents] }
- { name: the methods of a text, old: "secrets.token)", new: "secrets.token.▮)", offers: [startsWith], lacks: [filter, token] }
- { name: a module's functions, old: "size(secrets.token)", new: "Self.▮", only: [twice] }
- { name: a function's parameters, old: "amount * 2", new: "▮", offers: [amount], lacks: [variables] }
- { name: nothing in a CEL string, old: "size(secrets.token)", new: "size('variables.▮')", only: [] }
- name: the inputs in a sequence's outputs
  old: "size(secrets.token)"
  new: "size(secrets.token)\noutputs: { all: !cel inputs.▮ }"
  only: [orders]
- name: an error
  old: "    value: !cel size(secrets.token)"
  new: "    try: []\n    catch: [{ name: c, value: !cel error.▮ }]"
  offers: [code, message]
- name: a hole that is not closed, after wide characters
  old: '"Hello, ${{ variables.audience }}"'
  new: '"😀 é\t${{ ports.http }} ${{ variables.a▮'
  pick: audience
  writes: '      output: !interpolate "😀 é\t${{ ports.http }} ${{ variables.audience'
- { name: nothing between holes, old: 'audience }}"', new: 'audience }} variables.▮"', only: [] }
- name: a hole in a block
  old: '"Hello, ${{ variables.audience }}"'
  new: "|\n        Hello,\n        ${{ variables.▮ }}"
  only: [audience]
- name: an expression over lines
  old: "size(secrets.token)"
  new: ">-\n      1 +\n      vari▮"
  offers: [variables]
- { name: self, file: billing/telo.yaml, old: "self.percent", new: "self.▮", offers: [percent, rounding] }
- { name: a library's variables, file: billing/telo.yaml, old: "variables.rate", new: "variables.▮", only: [rate] }
- { name: the owner's names in an included file, file: parts/sale.yaml, old: "10", new: "!cel variables.▮", only: [audience] }

# Choices
- name: each branch of a choice
  old: "  - name: hidden\n"
  new: |2
      - !if
        if: !cel variables.loud
        then: { name: a, invoke: !ref Billing.total, inputs: { ▮ } }
        else: { name: b, value: 1 }
      - name: hidden
  also: { old: "secrets:\n", new: "  loud: { env: LOUD, type: boolean }\nsecrets:\n" }
  only: [net]
- name: the condition of a choice
  old: "percent: 10"
  file: parts/sale.yaml
  new: "percent: !if { if: !cel variables.▮, then: 1, else: 2 }"
  only: [audience]

# Mistakes elsewhere
- name: another document does not parse
  old: "mount: !ref api"
  new: "mount: !ref ▮"
  also: { old: "path: /total", new: 'path: "/total' }
  only: [api]
- name: the same document does not parse, in two places
  old: "variables.audience }}"
  new: "steps.▮ }}"
  also: { old: "    inputs: { net: 100 }", new: "    inputs: { net: 100\n    when" }
  only: [bill]
- name: the header does not parse
  old: "secrets.token)"
  new: "variables.▮)"
  also: { old: "\nports:\n", new: "\nports:\n\toops\n" }
  only: [audience]
