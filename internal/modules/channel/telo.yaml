kind: Telo.Library
metadata:
  name: Channel
  version: 0.4.0
  description: Sends lines to a running program and waits for its answers, as a test of an interactive application does.
exports:
  kinds: [Text, SendLine, ReadUntil, End]
---
kind: Telo.Abstract
metadata:
  name: Text
  description: A program whose input can be written and whose output can be read. `App.Instance` is one.
capability: Telo.Service
---
kind: Telo.Definition
metadata:
  name: SendLine
  description: Gives the program a line of input.
capability: Telo.Invocable
throws:
  codes:
    ERR_CHANNEL_NOT_STARTED: { description: The program has not been run as a target yet. }
    ERR_CHANNEL_CLOSED: { description: "The program has exited, or its input was ended." }
schema:
  type: object
  required: [channel]
  additionalProperties: false
  properties:
    channel:
      description: The program.
      x-telo-ref: { kind: Self.Text, use: dependency }
inputType:
  type: object
  required: [text]
  additionalProperties: false
  properties:
    text: { description: The line. A line break is added., type: string }
---
kind: Telo.Definition
metadata:
  name: ReadUntil
  description: Waits until the program has printed a marker, and takes its output up to there.
capability: Telo.Invocable
throws:
  codes:
    ERR_CHANNEL_READ_TIMEOUT: { description: The marker did not come in time. `data.text` is what did. }
    ERR_CHANNEL_CLOSED: { description: The program exited without printing the marker. `data.text` is what it printed. }
    ERR_CHANNEL_OVERFLOW: { description: The marker is not in the next 1 MiB. `data.head` is how that begins. }
    ERR_CHANNEL_CONCURRENT_READ: { description: Another read of this program is waiting. }
schema:
  type: object
  required: [channel]
  additionalProperties: false
  properties:
    channel:
      description: The program.
      x-telo-ref: { kind: Self.Text, use: dependency }
    timeout:
      description: How long one read may wait.
      type: string
      x-telo-type: Telo.Duration
      x-telo-since: 0.4.0
      minimum: 0
      default: 30s
      x-telo-eval: compile
inputType:
  type: object
  required: [until]
  additionalProperties: false
  properties:
    until: { description: "The marker: plain text, not a pattern.", type: string }
outputType:
  type: object
  required: [text]
  additionalProperties: false
  properties:
    text: { description: "The output since the last read, with the marker at its end.", type: string }
---
kind: Telo.Definition
metadata:
  name: End
  description: Ends the program's input, after the lines that were sent. It may be called again.
capability: Telo.Invocable
schema:
  type: object
  required: [channel]
  additionalProperties: false
  properties:
    channel:
      description: The program.
      x-telo-ref: { kind: Self.Text, use: dependency }
