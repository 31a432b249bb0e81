# Each case has a problem with the code, which underlines the text in « ». Its fix turns the edit into `fixed`, and
# mends the problem. See editCase for the fields.
- { name: a kind, old: "kind: Http.Api", new: "«kind: Http.Apy»", code: KIND_NOT_EXPORTED, fixed: "kind: Http.Api" }
- { name: a reference, old: "- !ref main", new: "- «!ref mian»", code: UNRESOLVED_REFERENCE, fixed: "- !ref main" }
- { name: a library's export, old: "handler: !ref Billing.total", new: "handler: «!ref Billing.totl»", code: UNRESOLVED_REFERENCE, fixed: "handler: !ref Billing.total" }
- { name: a module, old: "Console: builtin:console", new: "«Console: builtin:consol»", code: IMPORT_UNRESOLVED, fixed: "Console: builtin:console" }
- { name: a tag, old: "!cel ports.http", new: "«!cell ports.http»", code: UNKNOWN_ENGINE, fixed: "!cel ports.http" }
- { name: a key, file: parts/sale.yaml, old: "percent: 10", new: "percent: 10\n«roundng: up»", code: SCHEMA_VIOLATION, fixed: "percent: 10\nrounding: up" }
- { name: an enum, old: "method: GET", new: "«method: 'GTE'» # 😀", code: DEPENDENT_SCHEMA_MISMATCH, fixed: "method: 'GET' # 😀" }
- name: the key of an expression
  old: "{ net: !cel request.query.cents }"
  new: "{ nett: «!cel request.query.cents» }"
  code: CONTRACT_INPUTS_MISMATCH
  fixed: "{ net: !cel request.query.cents }"
- { name: a name, old: "name: hidden", new: "«name: hidden-length»", code: INVALID_NAME, fixed: "name: hiddenLength" }
- { name: a plain expression, old: "!cel size(secrets.token)", new: "«!cel size(secrets.tokn)»", code: CEL_UNKNOWN_FIELD, fixed: "!cel size(secrets.token)" }
- name: an expression that starts like a tag
  old: "!cel size(secrets.token)"
  new: «!cel "!secrets.tokn.startsWith('a')"»
  code: CEL_UNKNOWN_FIELD
  fixed: '!cel "!secrets.token.startsWith(''a'')"'
- name: an expression in a block
  old: "!cel size(secrets.token)"
  new: "«!cel |\n      secrets.tokn»\n    # The end."
  code: CEL_UNKNOWN_FIELD
  fixed: "!cel |\n      secrets.token\n    # The end."
- name: a hole after wide characters
  old: "output: !interpolate \"Hello, ${{ variables.audience }}\""
  new: "{ \"😀é\": 1, output: «!interpolate \"😀 ${{ variables.audiance }}\"» }"
  code: CEL_UNKNOWN_FIELD
  fixed: "{ \"😀é\": 1, output: !interpolate \"😀 ${{ variables.audience }}\" }"
- name: holes without a tag
  old: "!interpolate \"Hello, ${{ variables.audience }}\""
  new: "«'Hello, ${{ variables.audience }}'»"
  code: DEPRECATED_UNTAGGED_INTERPOLATION
  fixed: "!interpolate 'Hello, ${{ variables.audience }}'"
- { name: one hole without a tag, old: "!cel ports.http", new: "«&port \"${{ ports.http }}\"»", code: DEPRECATED_UNTAGGED_INTERPOLATION, fixed: "&port !cel ports.http" }
- { name: a typo in such a hole, old: "!cel size(secrets.token)", new: "«\"${{ secrets.tokn }}\"»", code: CEL_UNKNOWN_FIELD, fixed: "\"${{ secrets.token }}\"" }
- { name: a reference as text, old: "mount: !ref api", new: "mount: «api»", code: INVALID_REFERENCE_FORM, fixed: "mount: !ref api" }
- { name: a reference as a map, old: "mount: !ref api", new: "mount: «{ kind: Http.Api, name: api }»", code: INVALID_REFERENCE_FORM, fixed: "mount: !ref api" }
- name: a reference as a block
  old: "mount: !ref api"
  new: "mount:\n      «kind: Http.Api»\n      name: api"
  code: INVALID_REFERENCE_FORM
  fixed: "mount:\n      !ref api"
- { name: a target of a body, file: billing/telo.yaml, old: "invoke: !ref compute", new: "invoke: «!ref comptue»", code: TEMPLATE_DISPATCH_UNKNOWN, fixed: "invoke: !ref compute" }
- name: a statement that lets a client in
  old: "handler: !ref Billing.total\n    inputs: { net: !cel request.query.cents }"
  new: |-
    handler: { kind: Sql.Query }
        inputs:
          sql: «!interpolate "SELECT * FROM t WHERE name = '${{ request.query.name }}'"»
  also: { old: "  Billing:\n", new: "  Sql: builtin:sql\n  Billing:\n", also: { old: "cents: { type: integer, description: The price before tax. }", new: "name: { type: string }" } }
  code: SQL_INJECTION
  fixed: |-
    handler: { kind: Sql.Query }
        inputs:
          sql: !sql "SELECT * FROM t WHERE name = ${{ request.query.name }}"
- { name: a missing field, file: parts/sale.yaml, old: "kind: Billing.Discount\nmetadata: { name: sale }\npercent: 10", new: "«kind: Billing.Discount»\nmetadata: { name: sale }", code: SCHEMA_VIOLATION }
- { name: YAML that does not parse, old: "path: /total", new: "path: /total\n      «path: /again»", code: MANIFEST_PARSE_FAILED }
