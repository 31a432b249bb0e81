package durablelocal_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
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
		var codes string
		for _, problem := range newWorld(t).write("steps: [" + step + "]").Compile().Diagnostics {
			codes += problem.Code
		}
		assert.Equal(t, want, codes, step)
	}
}
