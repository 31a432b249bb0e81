kind: Telo.Library
metadata:
  name: Tar
  version: 0.9.1
  description: Packs and extracts tar archives as streams. Nothing here touches the disk.
exports:
  kinds: [Extract, Pack]
---
kind: Telo.Definition
metadata:
  name: Pack
  description: Makes an archive of text files.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [entries]
  additionalProperties: false
  properties:
    entries:
      description: The files.
      type: array
      items:
        type: object
        required: [path, contents]
        additionalProperties: false
        properties:
          path: { description: The file's name in the archive., type: string }
          contents: { description: Its text., type: string }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { description: The archive's bytes., x-telo-type: Telo.Stream }
---
kind: Telo.Definition
metadata:
  name: Extract
  description: Reads an archive of any size, and gives one of its files, of at most 64 MiB.
capability: Telo.Invocable
throws:
  codes:
    ERR_NOT_FOUND: { description: The archive has no such file. }
    ERR_INVALID_INPUT: { description: "`path` is empty, or `input` holds something other than bytes." }
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [input, path]
  additionalProperties: false
  properties:
    input: { description: The archive's bytes., x-telo-type: Telo.Stream }
    path: { description: The file's name. A `./` or `/` in front makes no difference., type: string }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { description: The file's bytes., x-telo-type: Telo.Stream }
