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
metadata: { name: Invocable, description: "Can be called with inputs, and gives a result." }
extends: Self.Executable
---
kind: Telo.Abstract
metadata: { name: Runnable, description: Runs to its end as a target. }
extends: Self.Executable
---
kind: Telo.Abstract
metadata: { name: Service, description: "Is started as a target, and goes on until the application stops." }
---
kind: Telo.Abstract
metadata: { name: Provider, description: Gives other resources a value. }
---
kind: Telo.Abstract
metadata: { name: Mount, description: Is served under a path of a server. }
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
metadata: { name: ConsoleSink, description: Writes the log to standard error or output. }
extends: Self.LogSink
schema:
  additionalProperties: false
  properties:
    destination: { enum: [stderr, stdout] }
    encoding: { enum: [auto, pretty, json] }
    color: { enum: [auto, always, never] }
---
kind: Telo.Definition
metadata: { name: FileSink, description: Writes the log to a file. }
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
metadata: { name: Function, description: A function that expressions call as `Self.<name>()`. }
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
metadata: { name: LogTraceSink, description: Writes each span to the log. }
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
metadata: { name: TextTranslations, description: Translations of texts into one language. }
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
metadata: { name: JsonSchema, description: Names a type. }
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
metadata: { name: Value, description: "Returns `value`, computed from `inputs` and `bindings`." }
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
metadata: { name: Sequence, description: "Runs `steps`, as a target, a handler or another step." }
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
metadata: { name: OpenUrl, description: "Logs its input `url`, and opens it in a browser on a terminal." }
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
metadata: { name: Definition, description: Declares a kind. }
schema:
  type: object
  properties:
    capability: { description: "What instances can do, such as Telo.Invocable.", type: string }
    extends: { description: The kind whose fields and behaviour this one inherits. }
    schema: { description: The JSON Schema of an instance's fields. }
    inputType: { description: The type of a call's inputs. }
    outputType: { description: The type of a call's result. }
    resources: { description: "The body: the resources of each instance. They read its fields as `self`." }
    invoke: { description: The resource of the body that answers a call. }
    run: { description: The resource of the body that runs when the instance does. }
    provide: { description: The resource of the body that gives the instance's value. }
    mount: { description: The resource of the body that a server mounts. }
    targets: { description: The resources of the body to start in order. }
    controllers: { type: array }
    status: { type: object }
    base: { description: "The parent's fields, computed from `self`.", type: object }
    inputs: { description: The inputs of the resource that answers a call., x-telo-eval: runtime }
    result: { description: "The result of a call, computed from that resource's `result`.", x-telo-eval: runtime }
---
kind: Telo.Abstract
metadata: { name: NeedType, description: Declares what a need of this type is fulfilled with. }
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
metadata: { name: Import, description: "Imports a library, as an entry of `imports` does." }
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
    imports: { description: "The libraries that the module uses, each under an alias.", type: object, additionalProperties: { type: [string, object] } }
    include: { description: Files or globs whose resources join this module., type: array, items: { type: string } }
    files: { description: Further files that the application opens as it runs., type: array, items: { type: string } }
    assets: { type: array, items: { type: string } }
    layers: {}
    filesIntegrity: {}
    requires: { description: "`telo`: the range of language versions that the module needs.", type: object }
    lifecycle: { enum: [shared, isolated] }
    lang: { $ref: "telo://Self/Translations#/properties/lang" }
    # These two describe the code of controllers, which is never loaded.
    native: {}
    sources: {}
    needs:
      description: What whoever runs the module must supply, such as a database.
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
metadata: { name: Library, description: A module that others import. }
extends: Self.Module
schema:
  properties:
    variables: { description: The values that an importer passes., type: object }
    secrets: { description: The secret values that an importer passes., type: object }
    resources:
      description: The instances that the library borrows from its importer.
      type: object
      additionalProperties:
        type: object
        required: [kind]
        additionalProperties: false
        properties: { kind: { type: string }, description: { type: string }, optional: { type: boolean } }
    exports:
      description: The `kinds` and `resources` that importers may use.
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
metadata: { name: Application, description: A module that runs. }
extends: Self.Module
schema:
  properties:
    variables:
      description: Inputs from the environment or the command line. Expressions read them as `variables.<name>`.
      type: object
      additionalProperties:
        type: object
        required: [type]
        if: { required: [arg] }
        else: { required: [env] }
        properties:
          env: { description: The environment variable that gives the value., type: string }
          default: { description: The value if none is given. }
          description: {}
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
      description: Inputs that are kept out of logs and messages. Expressions read them as `secrets.<name>`.
      type: object
      additionalProperties:
        type: object
        required: [env, type]
        properties: { env: { type: string }, type: *inputType }
    ports:
      description: The ports that the application listens on. Expressions read them as `ports.<name>`.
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
      description: What runs, in order, once every resource is initialized.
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
        description: {}
        default: {}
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
          description: The resource to call.
          type: object
          x-telo-ref: { kind: Self.Executable, use: call, inputs: /inputs }
        inputs: { description: What it is called with., type: object }
        when: { description: The call is made only if this is true., type: [boolean, string] }
        timeout: { description: How long the call may take., anyOf: [{ type: integer, minimum: 1 }, { x-telo-type: Telo.Duration, exclusiveMinimum: 0 }] }
        retry:
          description: How a call that fails is tried again.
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
        name: { description: Later steps read the result as `steps.<name>.result`., type: string }
      oneOf:
        - $ref: "#/$defs/InvokeStep"
        - required: [if, then]
          properties:
            if: { description: Chooses between the steps of `then` and `else`., type: boolean }
            then: &steps { type: array, items: { $ref: "telo://manifest#/$defs/Step" } }
            else: *steps
            elseif:
              type: array
              items:
                type: object
                required: [if, then]
                properties: { if: { type: boolean }, then: *steps }
        - required: [while, do]
          properties: { while: { description: Repeats the steps of `do` as long as it is true., type: boolean }, do: *steps }
        - required: [switch, cases]
          properties:
            switch: { description: Names the one of `cases` whose steps run., type: string }
            cases: { type: object, additionalProperties: *steps }
            default: *steps
        - required: [try]
          properties:
            try: { <<: *steps, description: Steps whose failure `catch` handles. }
            catch:
              description: Steps that run after a failure in `try`. They see `error`.
              <<: *steps
              x-telo-error-context: *caught
            finally:
              description: Steps that run however `try` ends.
              <<: *steps
              x-telo-error-context: { <<: *caught, type: [object, "null"] }
        - required: [throw]
          properties:
            throw:
              description: Fails with an error.
              type: object
              required: [code]
              properties: { code: { type: string }, message: { type: string }, displayMessage: { type: [string, object, "null"] }, data: {} }
        - required: [rethrow]
          properties: { rethrow: { description: Passes on the error that was caught., type: object, additionalProperties: false } }
        - required: [value]
          properties: { value: { description: "The step's result, with expressions anywhere." } }
