package durablelocal_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sqlite"
)

func TestChecks(t *testing.T) {
	const (
		fresh = `{ name: id, value: !cel uuidv4() }`
		nap   = `{ name: nap, invoke: { kind: Durable.Sleep, for: 1h } }`
	)
	region := func(step string) string {
		return `{ name: a, invoke: { kind: Durable.Idempotent, reason: because, steps: [` + step + `] } }`
	}
	read := `{ name: read, invoke: { kind: Telo.Value, outputType: { x-telo-type: Telo.Stream }, value: !cel inputs.stream } }`
	for step, want := range map[string]string{
		fresh:         "",
		region(fresh): "DURABLE_NONDETERMINISM",
		region(`{ name: id, value: !cel stepId() }`):                                   "",
		region(`{ name: id, invoke: { kind: Durable.Value, value: !cel uuidv4() } }`):  "",
		region(`{ name: b, invoke: { kind: Telo.Sequence, steps: [` + fresh + `] } }`): "DURABLE_NONDETERMINISM",
		`{ name: a, invoke: { kind: Run.Detach, invoke: !ref body } }`:                 "DURABLE_DETACH_FORBIDDEN",
		read:         "DURABLE_UNJOURNALABLE_RESULT",
		region(read): "",
		nap:          "",
		`{ name: a, invoke: { kind: SQL.Transaction, connection: { kind: SQLite.Connection, file: ":memory:" }, steps: { kind: Telo.Sequence, steps: [` + nap + `] } } }`: "ZONE_ATTRIBUTE_VIOLATED",
	} {
		assert.Equal(t, want, codesOf(t, stepsOf(step)), step)
	}
}

func codesOf(t *testing.T, workflow string) string {
	var codes strings.Builder
	for _, problem := range newWorld(t).write(workflow, sql.Module, sqlite.Module).Compile().Diagnostics {
		codes.WriteString(problem.Code)
	}
	return codes.String()
}

func TestTheTransactionThatStartsARunIsNotOpenInIt(t *testing.T) {
	assert.Equal(t, "ZONE_REQUIREMENT_UNSATISFIED", codesOf(t, `
steps: [{ name: write, invoke: { kind: SQL.Command, transaction: !ref start }, inputs: { sql: SELECT 1 } }]
---
kind: SQL.Transaction
metadata: { name: start }
connection: { kind: SQLite.Connection, file: ":memory:" }
steps: !ref flow`))
}
