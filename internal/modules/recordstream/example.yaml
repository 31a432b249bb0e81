kind: Telo.Application
metadata: { name: Resume }
imports:
  Stream: builtin:stream
  Records: builtin:record-stream
  Console: builtin:console
targets:
  - name: source
    invoke: { kind: Stream.Of }
    inputs: { items: [queued, packed, shipped] }
  - invoke: !ref write
    inputs: { input: !cel steps.source.result.output, key: order-17 }
  - name: missed
    invoke: !ref read
    inputs: { key: order-17, fromId: 1 }
  - name: all
    invoke: { kind: Stream.Collect }
    inputs: { input: !cel steps.missed.result.output }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "Missed: ${{ steps.all.result.items.map(entry, entry.data).join(', ') }}" }
---
kind: Records.Journal
metadata: { name: history }
store: { kind: Records.MemoryJournalStore }
retention: 1h
---
kind: Records.JournalSink
metadata: { name: write }
journal: !ref history
---
kind: Records.JournalSource
metadata: { name: read }
journal: !ref history
