kind: Telo.Library
metadata:
  name: Queues
  version: 0.3.1
  description: Stores work to be done later, and runs it in the background with retries.
exports:
  kinds: [Queue, AddressableQueue, Enqueue, EnqueueMany, Worker, Stats, Status, List, Cancel, Requeue]
  resources: [GroupBy, EnqueueItem]
---
kind: Telo.Abstract
metadata:
  name: Queue
  description: Keeps messages until a worker has handled them.
capability: Telo.Provider
schema:
  type: object
  required: [messageType]
  properties:
    messageType: { description: The type of its messages., x-telo-ref: { kind: Telo.Type, use: schema } }
    maxMessageBytes: { description: The size that a message may have as JSON., type: integer, minimum: 1, default: 262144 }
---
kind: Telo.Abstract
metadata:
  name: AddressableQueue
  description: A queue in which an id names one message.
extends: Self.Queue
schema:
  type: object
  required: [retention]
  properties:
    retention:
      description: How long it remembers a message that is completed or cancelled. Dead ones stay.
      x-telo-type: { name: Telo.Duration, minimum: 0s }
---
kind: Telo.JsonSchema
metadata: { name: GroupBy, description: The field `groupBy` of a queue that keeps order. }
schema:
  type: string
  x-telo-context:
    type: object
    properties:
      message: { x-telo-context-from-root: messageType }
---
kind: Telo.JsonSchema
metadata: { name: EnqueueItem, description: A message to add to a queue. }
schema:
  type: object
  required: [message]
  additionalProperties: false
  properties:
    message: { description: A value of the queue's `messageType`. }
    id: { description: "Up to 128 characters of printable ASCII, without spaces. By default a new UUID.", type: string, minLength: 1, maxLength: 128, pattern: '^[!-~]+$' }
    after:
      description: When it is due, as a time or a duration from now. By default at once.
      anyOf: [{ x-telo-type: { name: Telo.Duration, minimum: 0s } }, { x-telo-type: Telo.Timestamp }]
---
kind: Telo.Definition
metadata:
  name: Enqueue
  description: Stores a message, unless the queue has the same one under its id.
capability: Telo.Invocable
throws:
  codes:
    ERR_QUEUE_UNAVAILABLE: { description: The store failed. What was asked may have happened all the same. }
    ERR_QUEUE_STORE_INCONSISTENT: { description: The store is damaged. }
    ERR_QUEUE_MESSAGE_TOO_LARGE:
      description: A message is past `maxMessageBytes`.
      data: { type: object, required: [bytes, maxBytes], properties: { bytes: { type: integer }, maxBytes: { type: integer } } }
    ERR_QUEUE_ID_CONFLICT:
      description: The id names another message.
      data: { type: object, required: [id], properties: { id: { type: string } } }
    ERR_QUEUE_GROUP_INVALID:
      description: The queue's `groupBy` finds no text in a message.
    ERR_ZONE_REQUIRED: { description: "Only from the kinds that extend this one: no transaction is open." }
schema:
  type: object
  required: [queue]
  additionalProperties: false
  properties:
    queue: { description: The queue., x-telo-ref: { kind: Self.Queue, use: dependency } }
inputType: !ref EnqueueItem
outputType:
  type: object
  required: [id, enqueued]
  additionalProperties: false
  properties:
    id: { description: The message's id., type: string, x-telo-span-attribute: telo.queue.message.id }
    enqueued: { description: False if it was there already., type: boolean }
---
kind: Telo.Definition
metadata:
  name: EnqueueMany
  description: Stores up to 1,000 messages. A refusal has the `index` of its message in `error.data`.
capability: Telo.Invocable
throws:
  codes:
    ERR_QUEUE_UNAVAILABLE: { description: The store failed. What was asked may have happened all the same. }
    ERR_QUEUE_STORE_INCONSISTENT: { description: The store is damaged. }
    ERR_QUEUE_MESSAGE_TOO_LARGE:
      description: A message is past `maxMessageBytes`.
      data: { type: object, required: [index, bytes, maxBytes], properties: { index: { type: integer }, bytes: { type: integer }, maxBytes: { type: integer } } }
    ERR_QUEUE_ID_CONFLICT:
      description: The id names another message.
      data: { type: object, required: [index, id], properties: { index: { type: integer }, id: { type: string } } }
    ERR_QUEUE_GROUP_INVALID:
      description: The queue's `groupBy` finds no text in a message.
      data: { type: object, required: [index], properties: { index: { type: integer } } }
    ERR_ZONE_REQUIRED: { description: "Only from the kinds that extend this one: no transaction is open." }
schema:
  type: object
  required: [queue]
  additionalProperties: false
  properties:
    queue: { description: The queue., x-telo-ref: { kind: Self.Queue, use: dependency } }
inputType:
  type: object
  required: [messages]
  additionalProperties: false
  properties:
    messages:
      description: For each, the inputs of `Enqueue`.
      type: array
      minItems: 1
      maxItems: 1000
      items: { $ref: "telo://Self/EnqueueItem" }
outputType:
  type: object
  required: [messages]
  additionalProperties: false
  properties:
    messages:
      description: For each, the result of `Enqueue`.
      type: array
      items:
        type: object
        required: [id, enqueued]
        additionalProperties: false
        properties: { id: { type: string }, enqueued: { type: boolean } }
---
kind: Telo.Definition
metadata:
  name: Worker
  description: Calls a handler for each message of a queue. List it in `targets`, after what makes the queue's table.
capability: Telo.Service
schema:
  type: object
  required: [queue, invoke, timeout, retry]
  additionalProperties: false
  properties:
    queue: { description: The queue., x-telo-ref: { kind: Self.Queue, use: dependency } }
    invoke:
      description: The handler. When it succeeds, the message is completed.
      x-telo-ref: { kind: Telo.Executable, use: trigger.inbound, inputs: /inputs }
      x-telo-provides-zone: &leased
        noSuspend: nothing renews the lease of a suspended handler, so its message would pass to another worker
    inputs:
      description: The handler's inputs. Expressions see `message`, and `delivery` with `messageId`, `attempt` and `enqueuedAt`.
      type: object
      additionalProperties: true
      x-telo-context:
        type: object
        properties:
          message: { x-telo-context-ref-from: queue/messageType }
          delivery: &delivery
            type: object
            required: [messageId, attempt, enqueuedAt]
            additionalProperties: false
            properties: { messageId: { type: string }, attempt: { type: integer }, enqueuedAt: { x-telo-type: Telo.Timestamp } }
    concurrency: { description: How many messages each replica handles at once., type: integer, minimum: 1, default: 1, x-telo-eval: compile }
    lease:
      description: How long a message stays taken after its worker has died. By default 30s. A running handler renews it.
      x-telo-type: { name: Telo.Duration, exclusiveMinimum: 0s }
      x-telo-eval: compile
    timeout:
      description: How long a call of the handler or of `onDead` may take. Past it, the call fails with `ERR_QUEUE_TIMEOUT`.
      x-telo-type: { name: Telo.Duration, exclusiveMinimum: 0s }
      x-telo-eval: compile
    shutdownGrace:
      description: How long handlers may go on at a shutdown. By default 5s.
      x-telo-type: { name: Telo.Duration, minimum: 0s }
      x-telo-eval: compile
    retry:
      description: How a message whose handler failed is tried again.
      type: object
      required: [attempts]
      additionalProperties: false
      x-telo-eval: compile
      properties:
        attempts: { description: How many attempts may follow the first., type: integer, minimum: 0 }
        initialDelay: { description: "The first wait, as a duration or in milliseconds. By default 250ms.", anyOf: &delay [{ type: integer, minimum: 0 }, { x-telo-type: Telo.Duration, minimum: 0 }] }
        factor: { description: What multiplies each wait. By default 2., type: number, minimum: 1 }
        maxDelay: { description: The longest wait. By default 32s., anyOf: *delay }
        jitter: { description: "`full`, the default, waits a random part of each delay.", enum: [none, full] }
        delay: { description: "The older form of `initialDelay`, such as `1s`.", type: string, pattern: '^[0-9]+(\.[0-9]+)?\s*(ms|s|m|h)$' }
        nonRetryable: { description: Codes with which a message is dead at once., type: array, items: { type: string } }
        retryAfter:
          description: Computes the wait from `error`, or gives null for the usual one. It is capped by `maxDelay`.
          x-telo-context:
            type: object
            properties:
              error: &error
                type: object
                required: [code, message]
                additionalProperties: false
                properties: { code: { type: string }, message: { type: string }, data: {} }
    onDead:
      description: What must succeed before a message is dead. It may be called more than once.
      type: object
      required: [invoke]
      additionalProperties: false
      properties:
        invoke:
          description: What to call.
          x-telo-ref: { kind: Telo.Executable, use: trigger.inbound, inputs: /inputs }
          x-telo-provides-zone: *leased
        inputs:
          description: Its inputs. Expressions see `delivery`, `error` and `message`, which is null if it does not have the queue's type.
          type: object
          additionalProperties: true
          x-telo-context:
            type: object
            properties: { message: {}, delivery: *delivery, error: *error }
---
kind: Telo.Definition
metadata:
  name: Stats
  description: Counts the messages that are not done with.
capability: Telo.Invocable
throws:
  codes:
    ERR_QUEUE_UNAVAILABLE: { description: The store failed. What was asked may have happened all the same. }
    ERR_QUEUE_STORE_INCONSISTENT: { description: The store is damaged. }
schema:
  type: object
  required: [queue]
  additionalProperties: false
  properties:
    queue: { description: The queue., x-telo-ref: { kind: Self.Queue, use: dependency } }
inputType:
  type: object
  additionalProperties: false
  properties: {}
outputType:
  type: object
  required: [pending, scheduled, running, dead, oldestPendingAge, exact]
  additionalProperties: false
  properties:
    pending: { description: "Those that are due, or whose lease has lapsed.", type: integer }
    scheduled: { description: Those that are delayed or wait for a retry., type: integer }
    running: { description: Those that a worker holds., type: integer }
    dead: { description: Those that wait to be requeued or cancelled., type: integer }
    oldestPendingAge:
      description: How long the oldest pending one has been due. Null if there is none.
      anyOf: [{ x-telo-type: Telo.Duration }, { type: "null" }]
    exact: { description: Whether these are counts and not estimates., type: boolean }
---
kind: Telo.Definition
metadata:
  name: Status
  description: Tells where a message stands.
capability: Telo.Invocable
throws:
  codes:
    ERR_QUEUE_UNAVAILABLE: { description: The store failed. What was asked may have happened all the same. }
    ERR_QUEUE_STORE_INCONSISTENT: { description: The store is damaged. }
schema:
  type: object
  required: [queue]
  additionalProperties: false
  properties:
    queue: { description: The queue., x-telo-ref: { kind: Self.AddressableQueue, use: dependency } }
inputType:
  type: object
  required: [id]
  additionalProperties: false
  properties:
    id: { description: The message's id., type: string, minLength: 1, maxLength: 128, pattern: '^[!-~]+$' }
outputType:
  type: object
  required: [id, state, attempts]
  additionalProperties: false
  properties:
    id: { description: The message's id., type: string }
    state: { description: "`unknown` if there is no such message, or `retention` is over.", type: string, enum: [unknown, scheduled, pending, running, completed, dead, cancelled] }
    attempts: { description: How many have begun., type: integer }
    enqueuedAt: { description: When it was stored., x-telo-type: Telo.Timestamp }
    visibleAt: { description: When it is or was due., x-telo-type: Telo.Timestamp }
    settledAt: { description: "When it became completed, dead or cancelled.", x-telo-type: Telo.Timestamp }
    lastError:
      description: The `code` and `message` of its latest failure.
      type: object
      required: [code, message]
      properties: { code: { type: string }, message: { type: string } }
    reason: { description: What `Cancel` was told., type: string }
    message: { description: "The message, or null if it does not have the queue's type." }
---
kind: Telo.Definition
metadata:
  name: List
  description: Gives a page of the messages in one state, oldest first.
capability: Telo.Invocable
throws:
  codes:
    ERR_QUEUE_UNAVAILABLE: { description: The store failed. What was asked may have happened all the same. }
    ERR_QUEUE_STORE_INCONSISTENT: { description: The store is damaged. }
    ERR_QUEUE_CURSOR_INVALID: { description: The cursor is not from this listing. }
schema:
  type: object
  required: [queue]
  additionalProperties: false
  properties:
    queue: { description: The queue., x-telo-ref: { kind: Self.AddressableQueue, use: dependency } }
inputType:
  type: object
  required: [state]
  additionalProperties: false
  properties:
    state: { description: Which to list., type: string, enum: [scheduled, pending, running, completed, dead, cancelled] }
    limit: { description: The size of the page., type: integer, minimum: 1, maximum: 1000, default: 100 }
    cursor: { description: The `next` of the page before., type: string }
outputType:
  type: object
  required: [messages]
  additionalProperties: false
  properties:
    messages:
      description: For each, what `Status` tells, without `message` and `reason`.
      type: array
      items:
        type: object
        required: [id, state, attempts, enqueuedAt]
        additionalProperties: false
        properties:
          id: { type: string }
          state: { type: string, enum: [scheduled, pending, running, completed, dead, cancelled] }
          attempts: { type: integer }
          enqueuedAt: { x-telo-type: Telo.Timestamp }
          visibleAt: { x-telo-type: Telo.Timestamp }
          settledAt: { x-telo-type: Telo.Timestamp }
          lastError: { type: object, required: [code, message], properties: { code: { type: string }, message: { type: string } } }
    next: { description: The cursor of the next page. The last has none., type: string }
---
kind: Telo.Definition
metadata:
  name: Cancel
  description: Keeps a message from being delivered again. A handler that has it is cancelled when it next renews its lease.
capability: Telo.Invocable
throws:
  codes:
    ERR_QUEUE_UNAVAILABLE: { description: The store failed. What was asked may have happened all the same. }
    ERR_QUEUE_STORE_INCONSISTENT: { description: The store is damaged. }
schema:
  type: object
  required: [queue]
  additionalProperties: false
  properties:
    queue: { description: The queue., x-telo-ref: { kind: Self.AddressableQueue, use: dependency } }
inputType:
  type: object
  required: [id]
  additionalProperties: false
  properties:
    id: { description: The message's id., type: string, minLength: 1, maxLength: 128, pattern: '^[!-~]+$' }
    reason: { description: A note to keep with it., type: string }
outputType:
  type: object
  required: [id, cancelled, state]
  additionalProperties: false
  properties:
    id: { description: The message's id., type: string }
    cancelled: { description: False if it was done with or unknown., type: boolean }
    state: { description: Its state after the call., type: string, enum: [unknown, scheduled, pending, running, completed, dead, cancelled] }
---
kind: Telo.Definition
metadata:
  name: Requeue
  description: Makes a dead message pending, with all its attempts ahead of it.
capability: Telo.Invocable
throws:
  codes:
    ERR_QUEUE_UNAVAILABLE: { description: The store failed. What was asked may have happened all the same. }
    ERR_QUEUE_STORE_INCONSISTENT: { description: The store is damaged. }
schema:
  type: object
  required: [queue]
  additionalProperties: false
  properties:
    queue: { description: The queue., x-telo-ref: { kind: Self.AddressableQueue, use: dependency } }
inputType:
  type: object
  required: [id]
  additionalProperties: false
  properties:
    id: { description: The message's id., type: string, minLength: 1, maxLength: 128, pattern: '^[!-~]+$' }
outputType:
  type: object
  required: [id, requeued, state]
  additionalProperties: false
  properties:
    id: { description: The message's id., type: string }
    requeued: { description: False if it was not dead., type: boolean }
    state: { description: Its state after the call., type: string, enum: [unknown, scheduled, pending, running, completed, dead, cancelled] }
