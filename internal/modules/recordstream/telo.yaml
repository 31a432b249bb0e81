kind: Telo.Library
metadata:
  name: RecordStream
  version: 0.21.1
  description: Works on streams of records, such as the events of a long answer. It reduces one to text, copies it, acts at its end, or keeps it for readers that reconnect.
exports:
  kinds:
    [ExtractText, Tee, EndHandler, OnComplete, JournalStore, MemoryJournalStore, Journal, JournalClaim, JournalSink,
     JournalSource, JournalRead, JournalCancel, JournalRemoval, JournalExpiry]
  resources: [StreamOutcome]
---
kind: Telo.Definition
metadata:
  name: ExtractText
  description: Turns records of several types into a stream of text, by a rule for each type.
capability: Telo.Invocable
schema:
  type: object
  required: [records]
  additionalProperties: false
  properties:
    discriminator: { description: The field that holds a record's type., type: string, default: type }
    records:
      description: The rule for each type. A type without one fails the stream with `ERR_UNKNOWN_RECORD`.
      type: object
      additionalProperties:
        type: object
        required: [do]
        additionalProperties: false
        properties:
          do:
            description: "`emit` passes on the field's text, `drop` skips the record, and `throw` fails with the field or its `message`."
            type: string
            enum: [emit, drop, throw]
          field: { description: "The field, which `emit` and `throw` need.", type: string }
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { description: The records., x-telo-type: Telo.Stream }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { description: The pieces of text., x-telo-type: Telo.Stream }
---
kind: Telo.Definition
metadata:
  name: Tee
  description: Gives two readers the same stream. One may be up to 64 MiB ahead of the other.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { description: The stream., x-telo-type: Telo.Stream }
outputType:
  type: object
  required: [outputA, outputB]
  additionalProperties: false
  properties:
    outputA: { description: One copy., x-telo-type: Telo.Stream }
    outputB: { description: The other copy., x-telo-type: Telo.Stream }
---
kind: Telo.JsonSchema
metadata:
  name: StreamOutcome
  description: How a stream ended.
schema:
  type: object
  required: [state, error]
  additionalProperties: false
  properties:
    state: { description: A stream whose reader stopped is `cancelled`., type: string, enum: [completed, failed, cancelled] }
    error:
      description: "What ended it. It is null if the stream completed, or its reader stopped."
      type: [object, "null"]
      required: [message]
      additionalProperties: false
      properties:
        code: { description: "Its code, if it has one.", type: string }
        message: { description: Its message., type: string }
        data: { description: "Its data, if it has any." }
---
kind: Telo.Definition
metadata:
  name: EndHandler
  description: Passes a stream on, and calls a handler once, however it ends. It keeps the records, at most 64 MiB of them.
capability: Telo.Invocable
schema:
  type: object
  required: [handler, inputs]
  additionalProperties: false
  properties:
    handler:
      description: What is called before the reader learns of the end. If it fails, so does the stream.
      x-telo-ref: { kind: Telo.Executable, use: trigger.consumer, inputs: /inputs }
    inputs:
      description: Its inputs. They see `records`, `context`, and `outcome`, which has a `state` and an `error`.
      type: object
      additionalProperties: true
      x-telo-context:
        type: object
        properties:
          records: { type: array }
          outcome: { $ref: "telo://Self/StreamOutcome" }
          context: { type: object, additionalProperties: true }
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { description: The records., x-telo-type: Telo.Stream }
    context: { description: Anything else that the handler needs., type: object, additionalProperties: true, default: {} }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { description: The same records., x-telo-type: Telo.Stream }
---
kind: Telo.Definition
metadata:
  name: OnComplete
  description: The older form of `EndHandler`, whose handler runs only if the stream completes.
capability: Telo.Invocable
schema:
  type: object
  required: [handler]
  additionalProperties: false
  properties:
    handler:
      description: Gets `records` and `context`. A stream that fails or is closed early does not reach it.
      x-telo-ref: { kind: Telo.Executable, use: trigger.consumer }
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { description: The records., x-telo-type: Telo.Stream }
    context: { description: Anything else that the handler needs. }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { description: The same records., x-telo-type: Telo.Stream }
---
kind: Telo.Abstract
metadata:
  name: JournalStore
  description: Where journals keep their records.
capability: Telo.Provider
---
kind: Telo.Definition
metadata:
  name: MemoryJournalStore
  description: Keeps records in memory, for as long as the application runs.
capability: Telo.Provider
extends: Self.JournalStore
schema: { type: object, additionalProperties: false }
---
kind: Telo.Definition
metadata:
  name: Journal
  description: Keeps streams by key, with their records numbered from 1, so that a reader can come back where it left off.
capability: Telo.Provider
schema:
  type: object
  additionalProperties: false
  properties:
    store:
      description: Where the records are. Journals with one store share their keys.
      x-telo-ref: { kind: Self.JournalStore, use: dependency }
    retention: { description: How long after its end `JournalExpiry` removes a key. By default it never does., x-telo-type: Telo.Duration }
    markerRetention: { description: How long after that it forgets that the key was removed. The default is `retention`., x-telo-type: Telo.Duration }
    writerTimeout: { description: How long a claimed key waits for its sink. The default is 30 seconds., x-telo-type: Telo.Duration }
  x-telo-resource-rules:
    - code: RECORD_STREAM_RETENTION_MISSING
      condition: !cel "!has(self.store) || has(self.retention) || has(self.markerRetention)"
      message: needs `retention` or `markerRetention`, or it would never forget a key.
    - code: RECORD_STREAM_RETENTION_NEGATIVE
      condition: !cel "!has(self.retention) || self.retention >= duration('0s')"
      message: has a negative `retention`.
    - code: RECORD_STREAM_MARKER_RETENTION_NEGATIVE
      condition: !cel "!has(self.markerRetention) || self.markerRetention >= duration('0s')"
      message: has a negative `markerRetention`.
    - code: RECORD_STREAM_WRITER_TIMEOUT_NOT_POSITIVE
      condition: !cel "!has(self.writerTimeout) || self.writerTimeout > duration('0s')"
      message: has a `writerTimeout` that no sink could meet.
---
kind: Telo.Definition
metadata:
  name: JournalClaim
  description: Opens a key for a sink that is still to start. A writer's claim can be repeated.
capability: Telo.Invocable
throws:
  codes:
    ERR_JOURNAL_KEY_BUSY: { description: "The key has another writer, is finished, or has failed and `resume` is off." }
    ERR_JOURNAL_KEY_REMOVED: { description: "The key was removed." }
schema:
  type: object
  required: [journal]
  additionalProperties: false
  properties:
    journal: { description: The journal., x-telo-ref: { kind: Self.Journal, use: dependency } }
inputType:
  type: object
  required: [key, writer]
  additionalProperties: false
  properties:
    key: { description: The name of the stream., type: string, minLength: 1 }
    writer: { description: The name under which one sink may take the key up., type: string, minLength: 1 }
    resume: { description: Whether a key that has failed is continued after its last record., type: boolean, default: false }
outputType:
  type: object
  required: [key, lastId, error]
  additionalProperties: false
  properties:
    key: { description: The same key., type: string }
    lastId: { description: "The `id` of the last record, or 0.", type: integer }
    error:
      description: "Why the key had failed, or null."
      type: [object, "null"]
      required: [message]
      additionalProperties: false
      properties:
        code: { description: "Its code, if it has one.", type: string }
        message: { description: Its message., type: string }
        data: { description: "Its data, if it has any." }
---
kind: Telo.Definition
metadata:
  name: JournalSink
  description: Reads a stream into a journal. Its end, or its failure, is also that of the key.
capability: Telo.Invocable
throws:
  codes:
    ERR_INVALID_INPUT: { x-telo-since: 0.17.0, description: "The input is no stream, or the key is empty." }
    ERR_JOURNAL_KEY_BUSY: { x-telo-since: 0.17.0, description: "The key has another writer, is finished, or has failed and `resume` is off." }
    ERR_JOURNAL_KEY_REMOVED: { x-telo-since: 0.17.0, description: "The key was removed." }
    ERR_JOURNAL_CANCELLED: { x-telo-since: 0.21.0, description: "`JournalCancel` has stopped it." }
    ERR_JOURNAL_WRITER_LOST: { x-telo-since: 0.17.0, description: "Never thrown by a sink here; readers get it for a claim that no sink took up." }
schema:
  type: object
  required: [journal]
  additionalProperties: false
  properties:
    journal: { description: The journal., x-telo-ref: { kind: Self.Journal, use: dependency } }
inputType:
  type: object
  required: [key, input]
  additionalProperties: false
  properties:
    key: { description: The name to keep the stream under., type: string }
    input: { description: The records., x-telo-type: Telo.Stream }
    writer: { description: "The name in the claim, if the key was claimed.", type: string, minLength: 1 }
    resume: { description: Whether a key that has failed is continued after its last record., type: boolean, default: false }
outputType:
  type: object
  required: [key, count]
  additionalProperties: false
  properties:
    key: { description: The same key., type: string }
    count: { description: How many records this call wrote., type: integer }
---
kind: Telo.Definition
metadata:
  name: JournalSource
  description: Gives what a journal has under a key, and then each new record until the key ends.
capability: Telo.Invocable
throws:
  codes:
    ERR_JOURNAL_KEY_REMOVED: { x-telo-since: 0.17.0, description: "The key was removed." }
schema:
  type: object
  required: [journal]
  additionalProperties: false
  properties:
    journal: { description: The journal., x-telo-ref: { kind: Self.Journal, use: dependency } }
inputType:
  type: object
  required: [key]
  additionalProperties: false
  properties:
    key: { description: The name of the stream. It need not have started yet., type: string }
    fromId: { description: The last `id` that the reader has seen., type: integer, minimum: 0, default: 0 }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { description: "The records, each as `{id, data}`. It fails if the key fails or is removed.", x-telo-type: Telo.Stream }
---
kind: Telo.Definition
metadata:
  name: JournalRead
  description: Tells the state of a key, with a page of its records. It never waits.
capability: Telo.Invocable
schema:
  type: object
  required: [journal]
  additionalProperties: false
  properties:
    journal: { description: The journal., x-telo-ref: { kind: Self.Journal, use: dependency } }
inputType:
  type: object
  required: [key]
  additionalProperties: false
  properties:
    key: { description: The name of the stream., type: string, minLength: 1 }
    fromId: { description: The last `id` that the reader has seen., type: integer, minimum: 0, default: 0 }
    limit: { description: The most records to give. By default there is no limit., type: integer, minimum: 0 }
outputType:
  type: object
  required: [state, error, lastId, entries]
  additionalProperties: false
  properties:
    state: { description: The state., type: string, enum: [unknown, open, finished, failed, removed] }
    error:
      description: "Why the key has failed, or null."
      type: [object, "null"]
      required: [message]
      additionalProperties: false
      properties:
        code: { description: "Its code, if it has one.", type: string }
        message: { description: Its message., type: string }
        data: { description: "Its data, if it has any." }
    lastId: { description: "The `id` of the last record, or 0.", type: integer }
    entries:
      description: The records after `fromId`.
      type: array
      items:
        type: object
        required: [id, data]
        additionalProperties: false
        properties:
          id: { description: Its number., type: integer }
          data: { description: The record. }
---
kind: Telo.Definition
metadata:
  name: JournalCancel
  description: Stops the sink of a key, which then fails with `ERR_JOURNAL_CANCELLED`.
capability: Telo.Invocable
schema:
  type: object
  required: [journal]
  additionalProperties: false
  properties:
    journal: { description: The journal., x-telo-ref: { kind: Self.Journal, use: dependency } }
inputType:
  type: object
  required: [key]
  additionalProperties: false
  properties:
    key: { description: The name of the stream., type: string, minLength: 1 }
outputType:
  type: object
  required: [outcome]
  additionalProperties: false
  properties:
    outcome: { description: "`requested` if the key was open, and otherwise why not.", type: string, enum: [requested, ended, unknown, removed] }
---
kind: Telo.Definition
metadata:
  name: JournalRemoval
  description: Drops the records of a key, and stops its sink and its readers.
capability: Telo.Invocable
schema:
  type: object
  required: [journal]
  additionalProperties: false
  properties:
    journal: { description: The journal., x-telo-ref: { kind: Self.Journal, use: dependency } }
inputType:
  type: object
  required: [key]
  additionalProperties: false
  properties:
    key: { description: The name of the stream., type: string, minLength: 1 }
outputType:
  type: object
  required: [outcome]
  additionalProperties: false
  properties:
    outcome: { description: "`unknown` if there is no such key.", type: string, enum: [removed, unknown] }
---
kind: Telo.Definition
metadata:
  name: JournalExpiry
  description: Removes and forgets the keys whose time is up. Call it from a schedule.
capability: Telo.Invocable
schema:
  type: object
  required: [journal]
  additionalProperties: false
  properties:
    journal: { description: The journal., x-telo-ref: { kind: Self.Journal, use: dependency } }
inputType: { type: object, additionalProperties: false }
outputType:
  type: object
  required: [count]
  additionalProperties: false
  properties:
    count: { description: How many keys lost their records., type: integer }
