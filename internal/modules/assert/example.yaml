kind: Telo.Application
metadata: { name: AssertExample }
imports:
  Assert: builtin:assert
  Console: builtin:console
targets:
  - invoke: !ref Assert.equals
    inputs: { actual: !cel "[1, 2].map(n, n * 2)", expected: [2, 4] }
  - invoke: !ref Assert.matches
    inputs: { actual: INV-0042, pattern: '^inv-\d+$', flags: i }
  - invoke: !ref Console.writeLine
    inputs: { output: Both held. }
