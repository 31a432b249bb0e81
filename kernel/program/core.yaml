# The kinds that every module knows as Telo.<Name>.
#
# Every process compiles this file as it starts. A kind that refers to telo://manifest pays for all of
# that document, so the small kinds spell their fields out.
kind: Telo.Library
metadata: { name: Telo }
---
kind: Telo.Abstract
metadata: { name: Executable }
---
kind: Telo.Abstract
metadata: { name: Invocable }
extends: Self.Executable
---
kind: Telo.Abstract
metadata: { name: Runnable }
extends: Self.Executable
---
kind: Telo.Abstract
metadata: { name: Service }
---
kind: Telo.Abstract
metadata: { name: Provider }
---
kind: Telo.Abstract
metadata: { name: Mount }
---
kind: Telo.Abstract
metadata: { name: Type }
---
kind: Telo.Abstract
metadata: { name: Sink }
---
kind: Telo.Abstract
metadata: { name: Template }
---
kind: Telo.Abstract
metadata: { name: LogSink }
capability: Self.Sink
schema:
  type: object
  x-telo-eval: compile
  properties:
    level: { enum: [trace, debug, info, warn, error, fatal] }
    buffer: { type: integer, minimum: 1 }
    on_full: { enum: [block, drop_new, drop_old] }
    flush_interval: { type: string, pattern: '^\s*\d+(\.\d+)?\s*(ms|s|m|h)\s*$' }
---
kind: Telo.Definition
metadata: { name: ConsoleSink }
extends: Self.LogSink
schema:
  additionalProperties: false
  properties:
    destination: { enum: [stderr, stdout] }
    encoding: { enum: [auto, pretty, json] }
    color: { enum: [auto, always, never] }
---
kind: Telo.Definition
metadata: { name: FileSink }
extends: Self.LogSink
schema:
  required: [destination]
  additionalProperties: false
  properties:
    destination: { type: string }
    encoding: { enum: [json, pretty] }
---
kind: Telo.Abstract
metadata: { name: Callable }
---
kind: Telo.Definition
metadata: { name: Function }
capability: Self.Callable
schema:
  type: object
  required: [body]
  additionalProperties: false
  properties:
    params:
      type: array
      items:
        type: object
        required: [name, schema]
        additionalProperties: false
        properties:
          name: { type: string, pattern: "^[A-Za-z_][A-Za-z0-9_]*$" }
          description: { type: string }
          schema: { type: [object, string] }
          nullable: { type: boolean }
          optional: { type: boolean }
    returns:
      type: object
      required: [schema]
      additionalProperties: false
      properties:
        description: { type: string }
        schema: { type: [object, string] }
        nullable: { type: boolean }
    body: {}
---
kind: Telo.Abstract
metadata: { name: TraceSink }
capability: Self.Sink
---
kind: Telo.Definition
metadata: { name: LogTraceSink }
extends: Self.TraceSink
schema:
  additionalProperties: false
  properties:
    level: { $ref: "telo://Self/LogSink#/properties/level", x-telo-eval: compile }
---
kind: Telo.Abstract
metadata: { name: Translations }
capability: Self.Provider
schema:
  required: [lang]
  properties:
    lang: { type: string, pattern: "^[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8})*$" }
---
kind: Telo.Definition
metadata: { name: TextTranslations }
extends: Self.Translations
schema:
  required: [texts]
  additionalProperties: false
  properties:
    texts:
      type: array
      items:
        type: object
        required: [text, translation]
        additionalProperties: false
        properties: { text: { type: [string, object] }, context: { type: string, minLength: 1 }, translation: { type: [string, object] } }
---
kind: Telo.Definition
metadata: { name: JsonSchema }
capability: Self.Type
schema:
  type: object
  required: [schema]
  additionalProperties: false
  properties:
    schema: { type: [object, boolean] }
    extends: { type: [string, array], items: { type: string } }
    rules:
      type: array
      items:
        type: object
        required: [condition, code]
        properties:
          condition: { type: string }
          code: { type: string }
          message: { type: string }
---
kind: Telo.Definition
metadata: { name: Value }
capability: Self.Invocable
schema:
  type: object
  required: [value]
  additionalProperties: false
  properties:
    inputType:
      description: The type that `inputs` must have. Its defaults are filled in.
      x-telo-ref: { kind: Self.Type, use: schema }
    outputType:
      description: The type that the result must have.
      x-telo-ref: { kind: Self.Type, use: schema }
    bindings:
      description: Named values that expressions read by their bare names. Each is computed on first use.
      type: object
      propertyNames: { pattern: "^[A-Za-z_][A-Za-z0-9_]*$" }
      x-telo-context: &seesBindings
        type: object
        x-telo-bindings-from: bindings
        properties:
          inputs: { type: object, x-telo-context-from: inputType }
    value:
      description: The result. It may have any shape, with expressions anywhere.
      x-telo-value-schema-from: outputType
      x-telo-context: *seesBindings
---
kind: Telo.Definition
metadata: { name: Sequence }
capability: Self.Runnable
throws: { inherit: true }
schema:
  type: object
  required: [steps]
  properties:
    inputType: { $ref: "telo://Self/Value#/properties/inputType" }
    outputType: { $ref: "telo://Self/Value#/properties/outputType" }
    with:
      description: Resources that are created for each run, and unwound after it. They see `inputs`.
      x-telo-scope: [/steps, /targets]
    targets:
      description: Resources to start before the first step, usually from `with`.
      type: array
      items:
        x-telo-ref: { kind: [Self.Runnable, Self.Service], use: call }
    steps:
      description: The steps.
      type: array
      items: { $ref: "telo://manifest#/$defs/Step" }
    outputs:
      description: The result, computed from `steps` and `inputs`. Without it, the result is `steps`.
      type: object
      x-telo-value-schema-from: outputType
      x-telo-context: { type: object, properties: { inputs: {} } }
---
kind: Telo.Definition
metadata: { name: OpenUrl }
capability: Self.Invocable
inputType:
  type: object
  required: [url]
  additionalProperties: false
  properties: { url: {} }
outputType: { type: "null" }
schema: { type: object, additionalProperties: false }
---
kind: Telo.Definition
metadata: { name: Definition }
schema:
  type: object
  properties:
    capability: { type: string }
    controllers: { type: array }
    status: { type: object }
    base: { type: object }
    inputs: { x-telo-eval: runtime }
    result: { x-telo-eval: runtime }
---
kind: Telo.Abstract
metadata: { name: NeedType }
schema:
  required: [fields]
  additionalProperties: false
  properties:
    fields: { type: object, additionalProperties: { type: object } }
    required: &names { type: array, items: { type: string } }
    parameters: { type: object }
    version: { enum: [semver] }
    features: *names
    supply: { enum: [root] }
---
kind: Telo.Definition
metadata: { name: Import }
schema:
  type: object
  required: [source]
  additionalProperties: false
  properties:
    source: { type: string }
    integrity: { type: string }
    variables: { type: object, x-telo-eval: compile }
    secrets: { type: object, x-telo-eval: compile }
    needs: { type: object, x-telo-eval: compile }
    resources: { type: object }
    runtime: { type: [string, array], items: { type: string } }
    logging:
      $ref: "telo://manifest#/$defs/Logging"
      x-telo-eval: compile
      not: { required: [sinks] }
---
kind: Telo.Abstract
metadata: { name: Module }
schema:
  type: object
  additionalProperties: false
  properties:
    imports: { type: object, additionalProperties: { type: [string, object] } }
    include: { type: array, items: { type: string } }
    files: { type: array, items: { type: string } }
    assets: { type: array, items: { type: string } }
    layers: {}
    filesIntegrity: {}
    requires: { type: object }
    lifecycle: { enum: [shared, isolated] }
    lang: { $ref: "telo://Self/Translations#/properties/lang" }
    # These two describe the code of controllers, which is never loaded.
    native: {}
    sources: {}
    needs:
      type: object
      additionalProperties:
        type: object
        required: [kind]
        additionalProperties: false
        properties:
          kind: { type: string }
          description: { type: string }
          optional: { type: boolean }
          version: { type: string }
          features: { type: array, items: { type: string } }
          parameters: { type: object }
          env: { type: object, additionalProperties: { type: string, minLength: 1 } }
    restrictions: {}
---
kind: Telo.Abstract
metadata: { name: Library }
extends: Self.Module
schema:
  properties:
    variables: { type: object }
    secrets: { type: object }
    resources:
      type: object
      additionalProperties:
        type: object
        required: [kind]
        additionalProperties: false
        properties: { kind: { type: string }, description: { type: string }, optional: { type: boolean } }
    exports:
      type: object
      properties:
        kinds: { type: array, items: { type: string } }
        resources: { type: array, items: { not: { enum: [variables, secrets] } } }
    migrations:
      type: object
      propertyNames: { pattern: "^[A-Z][A-Z0-9]*(_[A-Z0-9]+)+$" }
      additionalProperties:
        type: object
        required: [reason, rules]
        additionalProperties: false
        properties:
          reason: { type: string }
          severity: { enum: [info, hint, warning] }
          rules:
            type: array
            minItems: 1
            items:
              type: object
              required: [rewrite, match]
              additionalProperties: false
              properties:
                rewrite: &ownName { type: string, pattern: '^Self\.\w+$' }
                match: { $ref: "#/$defs/Matcher" }
                resolve:
                  type: object
                  additionalProperties: { type: object, required: [at], additionalProperties: false, properties: { at: &pointer { type: string, pattern: ^/ }, before: *ownName } }
                remove: { type: array, items: *pointer }
                move: &transfers { type: object, additionalProperties: *pointer }
                copy: *transfers
                set: { type: object }
  $defs:
    Matcher:
      type: [object, boolean]
      propertyNames: { enum: [type, required, const, enum, properties, items] }
      properties:
        properties: { type: object, additionalProperties: { $ref: "#/$defs/Matcher" } }
        items: { $ref: "#/$defs/Matcher" }
---
kind: Telo.Abstract
metadata: { name: Application }
extends: Self.Module
schema:
  properties:
    variables:
      type: object
      additionalProperties:
        type: object
        required: [type]
        if: { required: [arg] }
        else: { required: [env] }
        properties:
          env: { type: string }
          type: &inputType { enum: [string, integer, number, boolean, object, array] }
          arg: &argument
            type: [string, object]
            pattern: &flag "^[A-Za-z0-9][A-Za-z0-9-]*$"
            additionalProperties: false
            properties:
              flag: { type: string, pattern: *flag }
              short: { type: string, pattern: "^[A-Za-z]$" }
              position: { type: integer, minimum: 0 }
            if: { required: [position] }
            then: { maxProperties: 1 }
            else: { required: [flag] }
    secrets:
      type: object
      additionalProperties:
        type: object
        required: [env, type]
        properties: { env: { type: string }, type: *inputType }
    ports:
      type: object
      additionalProperties:
        type: object
        required: [env]
        additionalProperties: false
        properties:
          env: { type: string }
          arg: *argument
          protocol: { enum: [tcp, udp] }
          default: { type: integer, minimum: 1, maximum: 65535 }
    logging: { $ref: "telo://manifest#/$defs/Logging", x-telo-eval: compile }
    tracing:
      type: object
      x-telo-eval: compile
      additionalProperties: false
      properties:
        sinks:
          type: array
          items:
            type: object
            x-telo-ref: &traceSink { kind: Self.TraceSink, use: dependency }
            required: [sink]
            additionalProperties: false
            properties: { sink: { type: object, x-telo-ref: *traceSink }, when: { type: boolean } }
    translations:
      type: object
      required: [catalogs]
      additionalProperties: false
      properties:
        catalogs: { type: array, items: { type: object, x-telo-ref: { kind: Self.Translations, use: dependency } } }
    targets:
      type: array
      x-telo-step-context: { invoke: invoke, outputType: outputType }
      items:
        x-telo-ref: &startable { kind: [Self.Runnable, Self.Service], use: call }
        anyOf:
          - type: object
            required: [ref]
            additionalProperties: false
            properties:
              ref: { x-telo-ref: *startable }
              when: { type: [boolean, string] }
          - $ref: "telo://manifest#/$defs/InvokeStep"
---
# The commonest mistakes in a kind's schema. This gives each its line, once the schema has failed to compile.
kind: Telo.Abstract
metadata: { name: Schema }
schema:
  properties:
    schema: { $ref: "#/$defs/Node" }
  $defs:
    Node:
      type: [object, boolean]
      properties:
        type: { anyOf: [&typeName { enum: [string, number, integer, boolean, object, array, "null"] }, { type: array, items: *typeName }] }
        required: { type: array, items: { type: string } }
        enum: { type: array }
        pattern: { type: string }
        minimum: { type: number }
        maximum: { type: number }
        minLength: &count { type: integer, minimum: 0 }
        maxLength: *count
        minItems: *count
        maxItems: *count
        additionalProperties: &node { $ref: "#/$defs/Node" }
        properties: &nodesByName { type: object, additionalProperties: *node }
        $defs: *nodesByName
        anyOf: &nodes { type: array, items: *node }
        oneOf: *nodes
        allOf: *nodes
        items: { anyOf: [*node, *nodes] }
---
# The fragments that schemas reach as telo://manifest#/$defs/<Name>.
kind: Telo.Abstract
metadata: { name: Manifest }
schema:
  $defs:
    ResourceRef: { type: object }
    JsonSchema7: { type: [object, boolean] }
    KindSchema: { type: [object, boolean] }
    LogLevel: { enum: [trace, debug, info, warn, error, fatal] }
    Duration: { type: string, pattern: '^\s*\d+(\.\d+)?\s*(ms|s|m|h)\s*$' }
    Logging:
      type: object
      additionalProperties: false
      properties:
        level: { $ref: "#/$defs/LogLevel" }
        attributes: { type: object }
        sinks:
          type: array
          items:
            type: object
            x-telo-ref: &logSink { kind: Self.LogSink, use: dependency }
            required: [sink]
            additionalProperties: false
            properties: { sink: { type: object, x-telo-ref: *logSink }, when: { type: boolean } }
        redact:
          type: object
          additionalProperties: false
          properties:
            paths: { type: array, items: { type: string } }
            censor: { type: string }
            remove: { type: boolean }
        sampling:
          type: object
          additionalProperties: false
          properties:
            first: { type: integer, minimum: 0 }
            thereafter: { type: integer, minimum: 0 }
            tick: { $ref: "#/$defs/Duration" }
            sampleErrors: { type: boolean }
    # Package message reads what stands inside a message.
    Message: &message { type: [string, object] }
    Text: *message
    TextRecord: &record
      type: object
      additionalProperties: false
      properties: { text: {}, context: { type: [string, "null"] }, lang: { type: string }, computed: { type: boolean } }
    TextCatalog: { $ref: "telo://Self/TextTranslations" }
    RetryAttempts: { type: integer, minimum: 0, default: 0 }
    # Open, because a kind may add properties beside its reference to this.
    RetryPolicy:
      type: object
      properties: &retryFields
        attempts: { type: integer, minimum: 0 }
        initialDelay: &delay { anyOf: [{ type: integer, minimum: 0 }, { x-telo-type: Telo.Duration, minimum: 0 }] }
        factor: { type: number, minimum: 1 }
        maxDelay: *delay
        jitter: { enum: [none, full] }
        delay: { type: string, pattern: '^[0-9]+(\.[0-9]+)?\s*(ms|s|m|h)$' }
    InvokeStep:
      type: object
      required: [invoke]
      additionalProperties: false
      properties:
        name: { type: string }
        invoke:
          type: object
          x-telo-ref: { kind: Self.Executable, use: call, inputs: /inputs }
        inputs: { type: object }
        when: { type: [boolean, string] }
        timeout: { anyOf: [{ type: integer, minimum: 1 }, { x-telo-type: Telo.Duration, exclusiveMinimum: 0 }] }
        retry:
          type: object
          additionalProperties: false
          properties:
            <<: *retryFields
            nonRetryable: { type: array, items: { type: string } }
            retryAfter:
              x-telo-error-context: &caught
                type: object
                additionalProperties: false
                properties:
                  code: { type: string }
                  message: { type: string }
                  step: { type: string }
                  data: {}
                  displayMessage: { <<: *record, type: [object, "null"] }
    Step:
      type: object
      required: [name]
      properties:
        name: { type: string }
      oneOf:
        - $ref: "#/$defs/InvokeStep"
        - required: [if, then]
          properties:
            if: { type: boolean }
            then: &steps { type: array, items: { $ref: "telo://manifest#/$defs/Step" } }
            else: *steps
            elseif:
              type: array
              items:
                type: object
                required: [if, then]
                properties: { if: { type: boolean }, then: *steps }
        - required: [while, do]
          properties: { while: { type: boolean }, do: *steps }
        - required: [switch, cases]
          properties:
            switch: { type: string }
            cases: { type: object, additionalProperties: *steps }
            default: *steps
        - required: [try]
          properties:
            try: *steps
            catch:
              <<: *steps
              x-telo-error-context: *caught
            finally:
              <<: *steps
              x-telo-error-context: { <<: *caught, type: [object, "null"] }
        - required: [throw]
          properties:
            throw:
              type: object
              required: [code]
              properties: { code: { type: string }, message: { type: string }, displayMessage: { type: [string, object, "null"] }, data: {} }
        - required: [rethrow]
          properties: { rethrow: { type: object, additionalProperties: false } }
        - required: [value]
          properties: { value: {} }
