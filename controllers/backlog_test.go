package controllers_test

import (
	"strings"
	"testing"
)

// queueing leaves a dead message and a scheduled one in "worked", and a pending one in "unworked".
const queueing = `kind: Telo.Application
metadata: { name: Test }
imports: { Queue: builtin:queue, Jobs: builtin:queue-sqlite, SQLite: builtin:sqlite, World: builtin:world }
targets:
  - !ref schema
  - invoke: { kind: Queue.EnqueueMany, queue: !ref worked }
    inputs: { messages: [{ message: {} }, { message: {}, after: 2h }] }
  - { invoke: { kind: Queue.Enqueue, queue: !ref unworked }, inputs: { message: {} } }
  - !ref worker
---
kind: SQLite.Connection
metadata: { name: db }
---
kind: SQLite.Schema
metadata: { name: schema }
connection: !ref db
tables: [!ref table]
---
kind: Jobs.Table
metadata: { name: table }
table: jobs
---
{ kind: Jobs.Queue, metadata: { name: worked }, name: a, connection: !ref db, schema: !ref schema, table: !ref table, retention: 1d, messageType: { type: object } }
---
{ kind: Jobs.Queue, metadata: { name: unworked }, name: b, connection: !ref db, schema: !ref schema, table: !ref table, retention: 1d, messageType: { type: object } }
---
kind: Queue.Worker
metadata: { name: worker }
queue: !ref worked
invoke: { kind: World.Call }
inputs: { op: run, key: message, value: "", token: "" }
timeout: 1m
retry: { attempts: 0 }
`

func (f *fixture) awaitSeries(all ...string) {
	f.Helper()
	for _, series := range all {
		f.until(series+" is there", func() bool { return strings.Contains(f.scrape(), "telo_application_"+series) }, func() any { return f.scrape() })
	}
}

func (f *fixture) awaitNoSeries(with string) {
	f.Helper()
	f.until("no series has "+with, func() bool { return !strings.Contains(f.scrape(), with) }, func() any { return f.scrape() })
}

func TestQueuesShowInMetricsForAsLongAsTheyAreDeclared(t *testing.T) {
	f := newFixture(t)
	f.world.deny("run message")
	f.create("shop", func(a *app) { a.Spec.Manifest = queueing })
	f.await("shop", isReady)
	f.awaitSeries(
		`queue_messages{application="shop",resource="worked",state="dead"} 1`,
		`queue_messages{application="shop",resource="worked",state="scheduled"} 1`,
		`queue_messages{application="shop",resource="worked",state="pending"} 0`,
		`queue_messages{application="shop",resource="unworked",state="pending"} 1`,
		`queue_oldest_pending_seconds{application="shop",resource="unworked"}`,
	)
	f.awaitNoSeries(`queue_oldest_pending_seconds{application="shop",resource="unworked"} 0` + "\n")
	f.await("shop", isHealthy)

	f.edit("shop", func(a *app) { a.Spec.Manifest = strings.ReplaceAll(queueing, "unworked", "renamed") })
	f.awaitSeries(`queue_messages{application="shop",resource="renamed",state="pending"} 1`)
	f.awaitNoSeries("unworked")

	f.delete("shop")
	f.awaitGone("shop")
	f.awaitNoSeries(`"shop"`)
}

// approving has a workflow that calls one of two values, and then waits for an answer.
func approving(called, targets string) edit {
	return func(a *app) {
		a.Spec.Manifest = `kind: Telo.Application
metadata: { name: Test }
imports: { Durable: builtin:durable, Local: builtin:durable-local, Files: builtin:durable-journal-file, Http: builtin:http-server }
targets: [` + targets + `]
---
{ kind: Files.Journal, metadata: { name: runs }, directory: runs }
---
{ kind: Telo.Value, metadata: { name: one }, value: 1 }
---
{ kind: Telo.Value, metadata: { name: other }, value: 2 }
---
kind: Local.Workflow
metadata: { name: approve }
journal: !ref runs
runId: request-7
steps:
  - { name: first, invoke: !ref ` + called + ` }
  - { name: answer, invoke: { kind: Durable.Await, token: t } }
---
{ kind: Local.Deliver, metadata: { name: answer }, journal: !ref runs, token: t, payload: {} }
---
{ kind: Local.Resumer, metadata: { name: resumer }, workflow: !ref approve }
---
{ kind: Http.Server, metadata: { name: server }, port: 8080, mounts: [] }
`
	}
}

func TestAStuckRunIsUnhealthyUntilARevisionFitsIt(t *testing.T) {
	f := newFixture(t, withStateFolder(t.TempDir()))
	const runs = `workflow_runs{application="shop",resource="approve",`
	// This revision has no resumer, so it cannot finish the run while it is being replaced.
	f.create("shop", approving("one", "{ invoke: !ref approve }, !ref server"))
	f.await("shop", isReady)
	f.awaitSeries(runs+`state="waiting"} 1`, runs+`state="stuck"} 0`)
	f.await("shop", isHealthy)

	f.edit("shop", approving("other", "{ invoke: !ref answer }, !ref resumer"))
	f.await("shop", isReady, isUnhealthy("approve (telo.yaml:", "the run 'request-7' is stuck", "ERR_JOURNAL_ENTRY_MISMATCH"))
	f.awaitSeries(runs+`state="stuck"} 1`, runs+`state="waiting"} 0`)

	f.edit("shop", approving("one", "!ref resumer"))
	f.awaitSeries(runs+`state="stuck"} 0`, runs+`state="pending"} 0`, runs+`state="running"} 0`)
	f.await("shop", isReady, isHealthy)
}
