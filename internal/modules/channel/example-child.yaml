kind: Telo.Application
metadata: { name: Kiosk }
imports:
  Console: builtin:console
targets:
  - { name: size, invoke: !ref Console.readLine, inputs: { prompt: "Which size? " } }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "One ${{ steps.size.result.value }} tea." }
