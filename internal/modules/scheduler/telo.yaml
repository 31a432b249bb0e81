kind: Telo.Library
metadata:
  name: Scheduler
  version: 0.12.3
  description: Runs work at an interval or on a cron schedule. A schedule starts when it is run as a target.
exports:
  kinds: [Interval, Cron]
---
kind: Telo.Definition
metadata:
  name: Interval
  description: Waits for a period, calls a resource, and starts over. A failure is logged.
capability: Telo.Service
schema:
  type: object
  required: [every, invoke]
  additionalProperties: false
  properties:
    every:
      description: "The period, such as `30s`."
      type: string
      x-telo-type: Telo.Duration
      x-telo-since: 0.12.0
      exclusiveMinimum: 0
      x-telo-eval: compile
    invoke:
      description: What each tick calls.
      type: object
      x-telo-ref: { kind: Telo.Executable, use: trigger.inbound, inputs: /inputs }
    inputs:
      description: Its inputs, computed for each tick. `tick` is its time, as text that is the same in every replica.
      type: object
      additionalProperties: true
      x-telo-context: { type: object, properties: { tick: { type: string } } }
    when:
      description: Computed for each tick, which is skipped if this is false.
      type: boolean
      x-telo-context: { type: object, properties: { tick: { type: string } } }
---
kind: Telo.Definition
metadata:
  name: Cron
  description: Calls a resource at the times that a cron expression names. A failure is logged.
capability: Telo.Service
schema:
  type: object
  required: [cron, invoke]
  additionalProperties: false
  properties:
    cron:
      description: Minute, hour, day of the month, month and day of the week. A sixth field in front is the second.
      type: string
      x-telo-eval: compile
    timezone: { description: "The IANA name of the zone that the times are in.", type: string, default: UTC, x-telo-eval: compile }
    invoke:
      description: What each tick calls.
      type: object
      x-telo-ref: { kind: Telo.Executable, use: trigger.inbound, inputs: /inputs }
    inputs:
      description: Its inputs, computed for each tick. `tick` is its time, as text that is the same in every replica.
      type: object
      additionalProperties: true
      x-telo-context: { type: object, properties: { tick: { type: string } } }
    when:
      description: Computed for each tick, which is skipped if this is false.
      type: boolean
      x-telo-context: { type: object, properties: { tick: { type: string } } }
