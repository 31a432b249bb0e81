kind: Telo.Application
metadata: { name: ConsoleExample }
imports:
  Console: builtin:console
targets:
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "{green.bold Done:} ${{ 6 * 7 }} orders shipped" }
  - invoke: !ref Console.writeLine
    inputs: { output: 'Braces can be escaped: \{red like this\}' }
