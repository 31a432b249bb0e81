package javascript_test

import (
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	counting = `function main() {
		return new Stream(async function* () {
			try { for (let n = 1; ; n++) { console.log(n); yield n } } finally { console.log("closed") }
		}())
	}`
	doubling = `const main = ({ input }) => new Stream(async function* () { for await (const n of input) yield n * 2 }())`
)

func TestStreamsArePulledThroughScriptsAndClosedUpstream(t *testing.T) {
	f := started(t, "count", counting, "double", doubling)
	source := f.Result("count").(*value.Stream)
	// A stage of Go between two scripts reads and closes the first while the second waits.
	doubled := f.Result("double", "input", value.NewStream(source.Next, source.Close)).(*value.Stream)
	assert.Empty(t, f.Stdout.String())
	for _, want := range []float64{2, 4} {
		item, err := doubled.Next(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want, item)
	}
	doubled.Close()
	awaitOutput(t, f, "1\n2\nclosed\n")
	_, err := doubled.Next(t.Context())
	assert.ErrorIs(t, err, io.EOF)
}

func TestAStreamsFailureKeepsItsCodeThroughAScript(t *testing.T) {
	failing := value.NewStream(func(context.Context) (any, error) { return nil, fault.Throw("ERR_SOURCE", "dry").WithData(1.0) }, nil)
	_, err := started(t, "double", doubling).Result("double", "input", failing).(*value.Stream).Next(t.Context())
	assert.Equal(t, "ERR_SOURCE", fault.CodeOf(err))
	assert.Equal(t, 1.0, fault.From(err).Data)
}

func TestNullIsAnItem(t *testing.T) {
	f := started(t, "collect", `const main = ({ input }) => Array.fromAsync(input)`)
	assert.Equal(t, `[null,false,0]`, f.JSON("collect", "input", value.StreamOf(nil, false, 0.0)))
}

func TestClosingAStreamEndsAReadThatWaits(t *testing.T) {
	reading, released := make(chan struct{}), make(chan struct{})
	silent := value.NewStream(func(context.Context) (any, error) {
		close(reading)
		<-released
		return nil, io.EOF
	}, func() { close(released) })
	doubled := started(t, "double", doubling).Result("double", "input", silent).(*value.Stream)
	go func() {
		<-reading
		doubled.Close()
	}()
	_, err := doubled.Next(t.Context())
	assert.ErrorIs(t, err, io.EOF)
	<-released
}
