package durablelocal_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

func TestATransactionMayStartARunThatWaitsButMayNotWaitItself(t *testing.T) {
	const manifest = `kind: Telo.Application
metadata: { name: Test }
imports: { Durable: builtin:durable, Local: builtin:durable-local, Files: builtin:durable-journal-file, Sql: builtin:sql, SQLite: builtin:sqlite }
---
{ kind: SQLite.Connection, metadata: { name: db } }
---
{ kind: Files.Journal, metadata: { name: runs }, directory: runs }
---
{ kind: Durable.Await, metadata: { name: answer } }
---
{ kind: Local.Workflow, metadata: { name: waiting }, journal: !ref runs, steps: [{ name: wait, invoke: !ref answer }] }
---
{ kind: Sql.Transaction, metadata: { name: start }, connection: !ref db, steps: !ref waiting }
`
	assert.Empty(t, kerneltest.New(t, manifest, standard.Modules()...).Compile().Diagnostics)

	waitsItself := strings.Replace(manifest, "steps: !ref waiting", "steps: !ref answer", 1)
	problems := kerneltest.New(t, waitsItself, standard.Modules()...).Compile().Diagnostics.Errors()
	if assert.Len(t, problems, 1) {
		assert.Contains(t, problems[0].String(), "ZONE_ATTRIBUTE_VIOLATED")
	}
}
