kind: Telo.Library
metadata:
  name: DurableLocal
  version: 0.7.2
  description: Workflows, whose steps go on after a crash, a restart or a wait of days. They run in the application, and keep their progress in a journal.
imports:
  Durable: builtin:durable
exports:
  kinds: [Workflow, Journal, Resumer, Deliver, Status, Result, Cancel, Schedule, Resume]
---
kind: Telo.Abstract
metadata:
  name: Journal
  description: Keeps runs and their records. Several workflows may share one.
capability: Telo.Provider
---
kind: Telo.Definition
metadata:
  name: Workflow
  description: Stores a run, starts its steps in the background, and returns at once.
capability: Telo.Invocable
extends: Durable.Run
outputType:
  type: object
  additionalProperties: false
  required: [runId, status]
  properties:
    runId: { description: The id by which to ask about the run., type: string }
    status: { description: Where the run stands., type: string }
    started: { description: "True if this call has started the run, or has taken it up again. Otherwise absent.", type: boolean }
    attached: { description: True if the id was taken and nothing was started. Otherwise absent., type: boolean }
    result: { description: "The result, if the run had completed already.", type: object, additionalProperties: true }
schema:
  type: object
  required: [journal, steps]
  additionalProperties: false
  properties:
    journal: { description: Where its runs are kept., x-telo-ref: { kind: Self.Journal, use: dependency } }
    runId:
      description: The run's id, of up to 1,024 bytes. By default the workflow's name and a new UUID.
      type: string
      x-telo-eval: runtime
      x-telo-context: &seesInputs { type: object, properties: { inputs: {} } }
    onConflict:
      description: What a call does if the id is taken. `attach` answers for that run, and `reject` fails with `ERR_DURABLE_RUN_EXISTS`.
      type: string
      enum: [attach, reject]
      default: attach
    inputs:
      description: What the steps see as `inputs`, which is stored with the run. Expressions see the call's own. By default nothing.
      type: object
      additionalProperties: true
      x-telo-eval: runtime
      x-telo-context: *seesInputs
    steps:
      description: The steps. The run's result has their results as `steps`.
      type: array
      items: { $ref: "telo://manifest#/$defs/Step" }
      x-telo-provides-zone:
        replayed: what a step returned or decided is recorded, and is not computed again
      x-telo-context: *seesInputs
    retainFinished:
      description: How long a finished run is kept, before a `Resumer` deletes it. By default `30d`.
      x-telo-type: { name: Telo.Duration, minimum: 0s }
      x-telo-eval: compile
    compactAfter:
      description: The number of records from which a run replaces them with one.
      type: integer
      minimum: 1
      default: 1000
      x-telo-eval: compile
    lease:
      description: How long a run stays with a worker that has fallen silent. A live worker renews it. By default `30s`.
      x-telo-type: { name: Telo.Duration, minimum: 1s }
      x-telo-eval: compile
---
kind: Telo.Definition
metadata:
  name: Resumer
  description: Takes up the runs whose wait is over or whose worker is gone, and deletes old finished ones. List it in `targets`.
capability: Telo.Service
schema:
  type: object
  required: [workflow]
  additionalProperties: false
  properties:
    workflow: { description: The workflow whose runs it takes up., x-telo-ref: { kind: Self.Workflow, use: call } }
    interval:
      description: How often it looks for runs that nothing has told it of. By default `5s`.
      x-telo-type: { name: Telo.Duration, minimum: 0s }
      x-telo-since: 0.7.0
      x-telo-eval: compile
    concurrency:
      description: How many runs it works on at once, in each replica. Parked runs do not count.
      type: integer
      minimum: 1
      default: 16
      x-telo-eval: compile
---
kind: Telo.Definition
metadata:
  name: Deliver
  description: Answers the `Durable.Await` that waits on a token, and wakes its run.
capability: Telo.Invocable
throws:
  codes:
    ERR_DURABLE_PAYLOAD_INVALID: { description: The payload does not have the type of `await`. }
inputType: { type: object, additionalProperties: true }
outputType:
  type: object
  additionalProperties: false
  required: [delivered]
  properties:
    delivered: { description: "False if nothing waits on the token: not yet, or no longer.", type: boolean }
    run: { description: The run that was woken., type: string }
schema:
  type: object
  required: [journal, token]
  additionalProperties: false
  properties:
    journal: { description: The journal of the run., x-telo-ref: { kind: Self.Journal, use: dependency } }
    await: { description: The wait whose `outputType` the payload must have., x-telo-ref: { kind: Durable.Await, use: dependency } }
    token:
      description: The token.
      type: string
      x-telo-eval: runtime
      x-telo-context: &seesInputs { type: object, properties: { inputs: {} } }
    payload:
      description: What the wait returns.
      x-telo-schema-from: await/outputType
      x-telo-eval: runtime
      x-telo-context: *seesInputs
---
kind: Telo.Definition
metadata:
  name: Status
  description: Tells where a run stands.
capability: Telo.Invocable
inputType:
  type: object
  additionalProperties: true
  properties:
    run: { description: "The run's id, unless the resource sets `run`.", type: string }
outputType:
  type: object
  additionalProperties: false
  required: [run, status]
  properties:
    run: { description: The run's id., type: string }
    status:
      description: It is `unknown` for a run that never was, or that has been deleted.
      type: string
      enum: [unknown, scheduled, running, parked, completed, failed, cancelled]
    dueAt: { description: "When a scheduled or parked run goes on, in milliseconds since 1970.", type: integer }
    parked:
      description: Where a parked run waits.
      type: object
      additionalProperties: false
      properties:
        path: { description: "The step, such as `steps/approval`.", type: string }
        resource: { description: What the step called., type: string }
    stuck: { description: "Why a running run cannot go on, if it cannot.", type: string }
schema:
  type: object
  required: [journal]
  additionalProperties: false
  properties:
    journal: { description: The journal of the run., x-telo-ref: { kind: Self.Journal, use: dependency } }
    run:
      description: The run's id. By default `inputs.run`.
      type: string
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
---
kind: Telo.Definition
metadata:
  name: Result
  description: Tells how a run ended, and can wait for that.
capability: Telo.Invocable
inputType:
  type: object
  additionalProperties: true
  properties:
    run: { description: "The run's id, unless the resource sets `run`.", type: string }
outputType:
  type: object
  additionalProperties: false
  required: [run, status]
  properties:
    run: { description: The run's id., type: string }
    status:
      description: Where the run stands. The fields below are absent until it is finished.
      type: string
      enum: [unknown, scheduled, running, parked, completed, failed, cancelled]
    result: { description: "Of a completed run: the results of its steps, as `steps`.", type: object, additionalProperties: true }
    error: { description: "Of a failed or cancelled run: `code`, `message`, and `data` if it has any.", type: object, additionalProperties: true }
    replayed: { description: Whether the try that ended the run took any step's result from the journal., type: boolean }
    replayedSteps: { description: How many it took., type: integer }
    collapsedRegions: { description: "How many regions that try entered which, if cut off, run again as a whole.", type: integer }
    collapseReasons: { description: Why each kind of them may., type: array, items: { type: string } }
schema:
  type: object
  required: [journal]
  additionalProperties: false
  properties:
    journal: { description: The journal of the run., x-telo-ref: { kind: Self.Journal, use: dependency } }
    run:
      description: The run's id. By default `inputs.run`.
      type: string
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
    wait:
      description: How long to wait for the run to finish. By default not at all.
      x-telo-type: { name: Telo.Duration, minimum: 0s }
      x-telo-since: 0.7.0
      x-telo-eval: compile
    poll:
      description: The longest pause between two looks while it waits. By default `100ms`.
      x-telo-type: { name: Telo.Duration, minimum: 0s }
      x-telo-since: 0.7.0
      x-telo-eval: compile
---
kind: Telo.Definition
metadata:
  name: Cancel
  description: Ends an unfinished run. No further step starts, not even one of a `finally`.
capability: Telo.Invocable
inputType:
  type: object
  additionalProperties: true
  properties:
    run: { description: "The run's id, unless the resource sets `run`.", type: string }
outputType:
  type: object
  additionalProperties: false
  required: [run, cancelled, status]
  properties:
    run: { description: The run's id., type: string }
    cancelled: { description: Whether the run is cancelled now., type: boolean }
    status: { description: Where the run stands now., type: string }
schema:
  type: object
  required: [journal]
  additionalProperties: false
  properties:
    journal: { description: The journal of the run., x-telo-ref: { kind: Self.Journal, use: dependency } }
    run:
      description: The run's id. By default `inputs.run`.
      type: string
      x-telo-eval: runtime
      x-telo-context: &seesInputs { type: object, properties: { inputs: {} } }
    reason:
      description: The message of the run's error, whose code is `ERR_DURABLE_RUN_CANCELLED`.
      type: string
      x-telo-eval: runtime
      x-telo-context: *seesInputs
---
kind: Telo.Definition
metadata:
  name: Schedule
  description: Stores a run that a `Resumer` starts later.
capability: Telo.Invocable
inputType: { type: object, additionalProperties: true }
outputType:
  type: object
  additionalProperties: false
  required: [runId, scheduled]
  properties:
    runId: { description: The run's id., type: string }
    scheduled: { description: False if the id was taken., type: boolean }
    dueAt: { description: "When it starts, in milliseconds since 1970.", type: integer }
    status: { description: Where the run stands that has the id already., type: string }
schema:
  type: object
  required: [workflow]
  additionalProperties: false
  oneOf: [{ required: [after] }, { required: [at] }]
  properties:
    workflow: { description: The workflow to start., x-telo-ref: { kind: Self.Workflow, use: dependency } }
    runId:
      description: The run's id. By default this resource's name and a new UUID.
      type: string
      x-telo-eval: runtime
      x-telo-context: &seesInputs { type: object, properties: { inputs: {} } }
    after:
      description: How long from now it starts.
      x-telo-type: { name: Telo.Duration, minimum: 0s }
      x-telo-since: 0.7.0
      x-telo-eval: runtime
      x-telo-context: *seesInputs
    at:
      description: When it starts, as a timestamp, its text, or milliseconds since 1970.
      x-telo-eval: runtime
      x-telo-context: *seesInputs
    inputs:
      description: The inputs of the workflow.
      type: object
      additionalProperties: true
      x-telo-eval: runtime
      x-telo-context: *seesInputs
---
kind: Telo.Definition
metadata:
  name: Resume
  description: Lets a stuck run go on under steps that no longer fit its records, and records that it was told to.
capability: Telo.Invocable
inputType:
  type: object
  additionalProperties: true
  properties:
    run: { description: "The run's id, unless the resource sets `run`.", type: string }
outputType:
  type: object
  additionalProperties: false
  required: [run, resumed]
  properties:
    run: { description: The run's id., type: string }
    resumed: { description: False if the run is finished., type: boolean }
    status: { description: How a finished run ended., type: string }
schema:
  type: object
  required: [workflow]
  additionalProperties: false
  properties:
    workflow: { description: The workflow of the run., x-telo-ref: { kind: Self.Workflow, use: dependency } }
    run:
      description: The run's id. By default `inputs.run`.
      type: string
      x-telo-eval: runtime
      x-telo-context: &seesInputs { type: object, properties: { inputs: {} } }
    reason:
      description: Why, for whoever reads the journal.
      type: string
      x-telo-eval: runtime
      x-telo-context: *seesInputs
