kind: Telo.Library
metadata:
  name: Console
  version: 0.19.4
  description: Prints to standard output, with markup for colours, and reads standard input.
exports:
  kinds: [WriteLine, Write, ReadLine, WriteStream, StreamWait]
  resources: [writeLine, write, readLine]
---
kind: Telo.Definition
metadata:
  name: WriteLine
  description: Prints one line, and returns it as it was given.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { type: string, description: "The text, which may hold markup." }
---
kind: Telo.Definition
metadata:
  name: Write
  description: Prints text or bytes exactly, with no markup and no line break, and returns them.
capability: Telo.Invocable
throws:
  codes:
    ERR_STDOUT_WRITE_FAILED: { description: Standard output refused the write. }
    ERR_OUTPUT_NOT_TEXT: { description: "Never thrown here, since bytes can be written too." }
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { description: What to print., anyOf: [{ type: string }, { x-telo-type: Telo.Bytes }] }
---
kind: Telo.Definition
metadata:
  name: ReadLine
  description: Prints a prompt, and returns the next line of standard input as `value`.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [prompt]
  additionalProperties: false
  properties:
    prompt: { type: string, description: "The text to print first, which may hold markup. No line break follows it." }
---
kind: Telo.Definition
metadata:
  name: WriteStream
  description: Prints each item of a stream as it comes, with nothing between them.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { x-telo-type: Telo.Stream, description: "Bytes, or text that may hold markup." }
---
kind: Telo.Definition
metadata:
  name: StreamWait
  description: Puts a spinner in front of a stream, for as long as its first item takes. It prints nothing itself.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    prefix: { type: string, default: "", description: "Text before the spinner, on one line." }
    frames:
      description: The characters that the spinner goes through.
      type: array
      minItems: 1
      items: { type: string, minLength: 1, maxLength: 1 }
      default: ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"]
    intervalMs: { type: integer, minimum: 16, default: 80, description: Milliseconds for each frame. }
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { x-telo-type: Telo.Stream, description: The stream to wait for. }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { x-telo-type: Telo.Stream, description: "The prefix and the frames, then the items of `input`." }
---
kind: Self.WriteLine
metadata: { name: writeLine }
---
kind: Self.Write
metadata: { name: write }
---
kind: Self.ReadLine
metadata: { name: readLine }
