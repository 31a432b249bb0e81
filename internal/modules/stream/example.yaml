kind: Telo.Application
metadata: { name: Pieces }
imports:
  Stream: builtin:stream
  Console: builtin:console
targets:
  - name: source
    invoke: { kind: Stream.Of }
    inputs: { items: [abcd, efg] }
  - name: pieces
    invoke: { kind: Stream.Chunk }
    inputs: { input: !cel steps.source.result.output, size: 3 }
  - name: all
    invoke: { kind: Stream.Collect }
    inputs: { input: !cel steps.pieces.result.output }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "Lengths: ${{ steps.all.result.items.map(piece, string(piece.length)).join(', ') }}" }
