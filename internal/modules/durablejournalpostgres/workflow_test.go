package durablejournalpostgres_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sleepingWorkflow = `
---
kind: Local.Workflow
metadata: { name: orders }
journal: !ref runs
steps:
  - { name: night, invoke: { kind: Durable.Sleep, for: 24h } }
---
kind: Local.Resumer
metadata: { name: resumer }
workflow: !ref orders
`

func TestRunsThatSleepHaveNoGoroutine(t *testing.T) {
	const runs = 500
	r := start(t, newDatabase(t), sleepingWorkflow)
	require.NoError(t, r.app.Ref("resumer").Run(t.Context()))
	before := runtime.NumGoroutine()
	for range runs {
		r.app.Call("orders", "{}")
	}
	require.Eventually(t, func() bool {
		stats, err := r.Stats(t.Context())
		return err == nil && stats[workflow].Waiting == runs
	}, patience, glance)
	assert.Eventually(t, func() bool { return runtime.NumGoroutine() < before+runs/10 }, patience, glance)
}
