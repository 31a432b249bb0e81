kind: Telo.Application
metadata: { name: Change }
imports: { Starlark: builtin:starlark, Console: builtin:console }
targets:
  - name: pay
    invoke: !ref coins
    inputs: { cents: 87 }
  - invoke: !ref Console.writeLine
    inputs: { output: !cel json(steps.pay.result) }
---
kind: Starlark.Script
metadata: { name: coins }
code: |
  def run(input):
      left, counts = input["cents"], {}
      for coin in [50, 10, 1]:
          counts[str(coin)] = left // coin
          left %= coin
      return counts
