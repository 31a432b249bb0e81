package ndjsoncodec_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/codec"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/ndjsoncodec"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func start(t *testing.T) *moduletest.App {
	return moduletest.New(t, `
kind: NdjsonCodec.Encoder
metadata: { name: encode }
`, codec.Module, ndjsoncodec.Module).Boot()
}

func TestEachItemIsOneLine(t *testing.T) {
	app := start(t)
	lines := strings.Split(app.Text(app.Pipe("encode", value.StreamOf(value.MapOf("z", "a\nb", "a", int64(1)), nil, "<é>"))), "\n")
	assert.Equal(t, []string{`{"z":"a\nb","a":1}`, "null", `"<é>"`, ""}, lines)
}

func TestAFailureIsTheLastLineAndHoldsNoSecret(t *testing.T) {
	app, source := start(t), moduletest.Feed(1.0, errors.New("refused hunter2-token"), 2.0)
	app.Running.Secrets().Add("hunter2-token")
	text := app.Text(app.Pipe("encode", source.Stream))
	assert.Regexp(t, `^1\n\{"type":"error","error":\{"message":"refused .+"\}\}\n$`, text)
	assert.NotContains(t, text, "hunter2")
	assert.True(t, source.Closed.Load())
}

func TestTheLargestLineCountsAgainstTheBudget(t *testing.T) {
	app, row := start(t), slices.Repeat([]any{strings.Repeat("x", 1000)}, 100)
	lastLine := func(items ...any) (line []byte) {
		ctx := expr.WithBudget(t.Context(), expr.NewBudget(1<<30, 1<<20))
		for item, err := range app.Pipe("encode", value.StreamOf(items...)).All(ctx) {
			require.NoError(t, err)
			line, _ = item.([]byte)
		}
		return line[:80]
	}
	rows := slices.Repeat([]any{row}, 100)
	assert.Contains(t, string(lastLine(rows...)), "xxx")
	assert.Contains(t, string(lastLine(rows)), "the memory of one call")
}

func TestThePinDecidesHowBytesAreWritten(t *testing.T) {
	for version, want := range map[string]string{"": `"/w=="`, "0.9.4": `"/w=="`, "0.10.1": `"_w"`} {
		app := moduletest.Pinned(t, version, "kind: NdjsonCodec.Encoder\nmetadata: { name: lines }", ndjsoncodec.Module, codec.Module).Boot()
		assert.Equal(t, want+"\n", app.Text(app.Pipe("lines", value.StreamOf([]byte{255}))), version)
	}
}
