kind: Telo.Application
metadata: { name: App }
imports: { Greeter: builtin:greeter, Console: builtin:console }
targets:
  - { name: greet, invoke: { kind: Greeter.Greet }, inputs: { name: Ada } }
  - { invoke: !ref Console.writeLine, inputs: { output: !cel steps.greet.result.text } }
