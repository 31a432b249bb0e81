package kernel_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

const tracedApplication = `
kind: Telo.Application
metadata: { name: Till }
variables:
  traced: { env: TRACED, type: boolean, default: true }
tracing:
  sinks: [{ sink: { kind: Telo.LogTraceSink, level: warn }, when: !cel variables.traced }]
targets:
  - invoke: !ref total
---
kind: Telo.JsonSchema
metadata: { name: Money }
schema: { type: object, properties: { cents: { type: integer, x-telo-span-attribute: order.cents }, card: { type: string } } }
---
kind: Telo.Value
metadata: { name: total }
outputType: { type: object, properties: { due: { anyOf: [!ref Money, { type: "null" }] } } }
value: { due: { cents: 250, card: "4111" } }
`

func TestALogTraceSinkWritesEachSpanWithItsOwnIds(t *testing.T) {
	f := kerneltest.New(t, tracedApplication)
	f.Host.Log = nil
	require.NoError(t, f.Run())

	type record struct {
		Level, Msg string
		Trace      string `json:"trace_id"`
		Span       string `json:"span_id"`
		Attributes map[string]any
	}
	var records []record
	for line := range strings.Lines(f.Stderr.String()) {
		var next record
		require.NoError(t, json.Unmarshal([]byte(line), &next))
		records = append(records, next)
	}
	require.Len(t, records, 2)
	call, boot := records[0], records[1]
	assert.Equal(t, []string{"WARN", "invoke total", "run Till"}, []string{call.Level, call.Msg, boot.Msg})
	assert.Regexp(t, "^[0-9a-f]{32}$", call.Trace)
	assert.Equal(t, boot.Trace, call.Trace)
	assert.Equal(t, boot.Span, call.Attributes["telo.span.parent_span_id"])
	assert.Equal(t, 250.0, call.Attributes["order.cents"])
	assert.NotContains(t, f.Stderr.String(), `"4111"`)
}

func TestTracingIsOffWhileNoSinkIsAttached(t *testing.T) {
	f := kerneltest.New(t, tracedApplication)
	f.Host.Env["TRACED"] = "false"
	require.NoError(t, f.Run())
	assert.Empty(t, f.Stderr.String())
}
