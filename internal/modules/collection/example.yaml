kind: Telo.Application
metadata: { name: Rainfall }
imports: { Collection: builtin:collection, Console: builtin:console }
targets:
  - name: totals
    invoke: !ref wettestFirst
    inputs:
      readings: [{ town: Bergen, mm: 12 }, { town: Cork, mm: 20 }, { town: Bergen, mm: 30 }]
  - invoke: !ref Console.writeLine
    inputs: { output: !cel json(steps.totals.result.rows) }
---
kind: Collection.GroupBy
metadata: { name: wettestFirst }
collection: !cel inputs.readings
key: { town: !cel item.town }
aggregate: { mm: !cel "sum(group.map(reading, reading.mm))" }
orderBy: [{ by: !cel row.mm, descending: true }]
