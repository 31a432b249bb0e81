kind: Telo.Application
metadata: { name: Traced }
imports: { OTLP: builtin:otlp, Console: builtin:console }
variables:
  collector: { env: COLLECTOR_URL, type: string, default: "" }
tracing:
  sinks:
    - sink: { kind: OTLP.TraceSink, endpoint: !interpolate "${{ variables.collector }}/v1/traces" }
      when: !cel variables.collector != ''
logging:
  sinks:
    - kind: Telo.ConsoleSink
    - sink: { kind: OTLP.Sink, endpoint: !interpolate "${{ variables.collector }}/v1/logs", level: warn }
      when: !cel variables.collector != ''
targets:
  - invoke: !ref Console.writeLine
    inputs: { output: This call is a span if there is a collector }
