kind: Telo.Application
metadata: { name: Pause }
imports: { Timer: builtin:timer, Console: builtin:console }
targets:
  - name: pause
    invoke: { kind: Timer.Delay }
    inputs: { duration: 20ms, value: rested }
  - invoke: !ref Console.writeLine
    inputs: { output: !cel steps.pause.result.value }
