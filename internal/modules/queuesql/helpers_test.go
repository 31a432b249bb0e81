package queuesql_test

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/queue"
	"github.com/telo-operator/telo-operator/internal/modules/queuepostgres"
	"github.com/telo-operator/telo-operator/internal/modules/queuesql"
	"github.com/telo-operator/telo-operator/internal/modules/queuesqlite"
	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const patience, glance = time.Minute, 10 * time.Millisecond

const hooks = `kind: Telo.Library
metadata: { name: Hooks }
exports: { kinds: [Hook] }
---
kind: Telo.Definition
metadata: { name: Hook }
capability: Telo.Invocable
schema: { type: object }
`

const resources = `
kind: Jobs.Table
metadata: { name: table }
table: jobs
---
kind: Engine.Schema
metadata: { name: schema }
connection: !ref db
tables: [!ref table]
---
kind: Jobs.Queue
metadata: { name: jobs }
connection: !ref db
schema: !ref schema
table: !ref table
name: main
retention: 1h
maxMessageBytes: 200
messageType:
  type: object
  required: [n]
  properties: { n: { type: integer }, group: { type: string }, at: { x-telo-type: Telo.Timestamp } }
---
kind: Hooks.Hook
metadata: { name: handle }
---
kind: Hooks.Hook
metadata: { name: mourn }
---
kind: Queue.Worker
metadata: { name: worker }
queue: !ref jobs
invoke: !ref handle
inputs: { message: !cel message, id: !cel delivery.messageId, attempt: !cel delivery.attempt }
concurrency: 4
lease: 1h
timeout: 2h
shutdownGrace: 0s
retry: { attempts: 2, initialDelay: 1ms, nonRetryable: [HOPELESS] }
onDead: { invoke: !ref mourn, inputs: { message: !cel message, error: !cel error } }
---
kind: QueueSql.Enqueue
metadata: { name: outbox }
queue: !ref jobs
`

type hook func(ctx context.Context, inputs *value.Map) error

// replica is an application with a queue, a worker that is not started, and a resource for each operation.
type replica struct {
	*sqltest.App
	t       *testing.T
	running *kernel.App
	// handle is the worker's handler, and mourn its `onDead`.
	handle, mourn hook
}

func onEach(t *testing.T, test func(*testing.T, sqltest.Database)) {
	t.Helper()
	t.Parallel()
	sqltest.Each(t, os.Getenv("TELO_TEST_POSTGRES_URL"), test)
}

// prepare takes pairs of a text in the manifest and its replacement.
func prepare(t *testing.T, db sqltest.Database, edits ...string) *replica {
	t.Helper()
	succeed := func(context.Context, *value.Map) error { return nil }
	r := &replica{t: t, handle: succeed, mourn: succeed}
	called := kernel.Stateless(func(ctx context.Context, resource *kernel.Resource, inputs *value.Map) (any, error) {
		return nil, map[string]hook{"handle": r.handle, "mourn": r.mourn}[resource.Name()](ctx, inputs)
	})
	documents := []string{resources}
	for name, kind := range map[string]string{
		"enqueue": "Enqueue", "many": "EnqueueMany", "stats": "Stats", "status": "Status", "list": "List", "cancel": "Cancel", "requeue": "Requeue",
	} {
		documents = append(documents, "kind: Queue."+kind+"\nmetadata: { name: "+name+" }\nqueue: !ref jobs\n")
	}
	r.App = db.With("Queue", "builtin:queue", queue.Module).With("QueueSql", "builtin:queue-sql", queuesql.Module).
		With("Jobs", "builtin:queue-"+db.Engine, queuesqlite.Module, queuepostgres.Module).
		With("Hooks", "builtin:hooks", kernel.Module{Name: "hooks", Manifest: hooks, Controllers: map[string]kernel.Controller{"Hook": called}}).
		New(t, strings.Join(documents, "---\n"))
	r.Rewrite("imports:", "targets: [!ref schema]\nimports:")
	for i := 0; i < len(edits); i += 2 {
		r.Rewrite(edits[i], edits[i+1])
	}
	return r
}

func start(t *testing.T, db sqltest.Database, edits ...string) *replica {
	t.Helper()
	r := prepare(t, db, edits...)
	r.running = r.Start()
	return r
}

func (r *replica) work(handle hook) {
	r.t.Helper()
	r.handle = handle
	require.NoError(r.t, r.Ref("worker").Run(r.t.Context()))
}

func (r *replica) stop() {
	r.t.Helper()
	assert.NoError(r.t, r.running.Teardown(context.WithoutCancel(r.t.Context())))
}

func (r *replica) store() queue.Store {
	r.t.Helper()
	store, err := kernel.As[queue.Store](r.Ref("jobs"))
	require.NoError(r.t, err)
	return store
}

func (r *replica) call(name string, inputs ...any) *value.Map {
	r.t.Helper()
	result, err := r.Ref(name).Invoke(r.t.Context(), value.MapOf(inputs...))
	assert.NoError(r.t, err)
	fields, _ := result.(*value.Map)
	return fields
}

// refusal returns the code and the data of a call's error.
func (r *replica) refusal(name, inputs string) string {
	r.t.Helper()
	_, err := r.Try(r.t.Context(), name, inputs)
	require.Error(r.t, err)
	data, _ := value.AppendJSON(nil, fault.From(err).Data)
	return fault.CodeOf(err) + " " + string(data)
}

func (r *replica) enqueue(ids ...string) {
	r.t.Helper()
	for _, id := range ids {
		r.call("enqueue", "id", id, "message", value.MapOf("n", 1.0, "group", id[:1]))
	}
}

func (r *replica) claim(lease time.Duration) (claims []queue.Claim, ids []string) {
	r.t.Helper()
	claims, err := r.store().Claim(r.t.Context(), 10, lease)
	require.NoError(r.t, err)
	for _, claim := range claims {
		ids = append(ids, claim.ID)
	}
	return claims, ids
}

func (r *replica) status(id string) *value.Map { return r.call("status", "id", id) }

// await returns the status of a message once it is in a state.
func (r *replica) await(id, state string) *value.Map {
	r.t.Helper()
	require.Eventually(r.t, func() bool { return r.status(id).Text("state") == state }, patience, glance, "%s is not %s", id, state)
	return r.status(id)
}

// diary is a list that handlers add to.
type diary struct {
	mu      sync.Mutex
	entries []string
}

func (d *diary) note(v any) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	text, _ := value.Text(v)
	d.entries = append(d.entries, text)
	return len(d.entries)
}

func (d *diary) read() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.entries
}
