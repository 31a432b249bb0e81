package channel_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/channel"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// fake is a program whose side of the line a test holds.
type fake struct {
	kernel.NoInit
	line *channel.Line
}

func (f fake) Line() *channel.Line { return f.line }

var fakeModule = kernel.Module{
	Name: "fake",
	Manifest: `
kind: Telo.Library
metadata: { name: Fake }
imports: { Channel: builtin:channel }
---
{ kind: Telo.Definition, metadata: { name: Program }, capability: Telo.Service, extends: Channel.Text, schema: { type: object } }
`,
	Controllers: map[string]kernel.Controller{"Program": func(ctx context.Context, r *kernel.Resource) (kernel.Instance, error) {
		r.Secrets().Add("swordfish")
		line, err := channel.NewLine(ctx, r)
		return fake{line: line}, err
	}},
}

func prepare(t *testing.T) *moduletest.App {
	return moduletest.New(t, `
kind: Fake.Program
metadata: { name: program }
---
kind: Channel.ReadUntil
metadata: { name: read }
channel: !ref program
---
kind: Channel.SendLine
metadata: { name: send }
channel: !ref program
---
kind: Channel.End
metadata: { name: end }
channel: !ref program
`, channel.Module, fakeModule)
}

func connect(app *moduletest.App) *channel.Line {
	line := moduletest.Instance[channel.Text](app, "program").Line()
	line.Connect()
	return line
}

func emit(t *testing.T, line *channel.Line, text string) {
	_, err := io.WriteString(line, text)
	assert.NoError(t, err)
}

func TestInputGoesInUntilItIsEnded(t *testing.T) {
	app := prepare(t).Boot()
	assert.Equal(t, "ERR_CHANNEL_NOT_STARTED", fault.CodeOf(app.Failure("send", "text", "early")))
	line := connect(app)
	app.Result("send", "text", "one")
	app.Result("send", "text", "two")
	app.Result("end")
	app.Result("end")
	assert.Equal(t, "ERR_CHANNEL_CLOSED", fault.CodeOf(app.Failure("send", "text", "late")))
	input, err := io.ReadAll(line)
	require.NoError(t, err)
	assert.Equal(t, "one\ntwo\n", string(input))
}

func TestAReadTakesTheOutputUpToItsMarker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := prepare(t).Boot()
		line, read := connect(app), make(chan string)
		go func() { read <- app.Call("read", "until", "é> ").Text("text") }()
		for _, piece := range []string{"caf\xc3", "\xa9>", " a swordfish"} {
			synctest.Wait()
			assert.Equal(t, "ERR_CHANNEL_CONCURRENT_READ", fault.CodeOf(app.Failure("read", "until", "c")))
			emit(t, line, piece)
		}
		assert.Equal(t, "café> ", <-read)

		late := fault.From(app.Failure("read", "until", "!"))
		assert.Equal(t, "ERR_CHANNEL_READ_TIMEOUT", late.Code)
		assert.Contains(t, late.Message, `within 30s; it printed "a [REDACTED]"`)
		assert.Equal(t, "a [REDACTED]", late.Data.(*value.Map).Text("text"))

		line.Disconnect()
		assert.Equal(t, "ERR_CHANNEL_CLOSED", fault.CodeOf(app.Failure("read", "until", "!")))
		assert.Equal(t, "ERR_CHANNEL_CLOSED", fault.CodeOf(app.Failure("send", "text", "late")))
		assert.Equal(t, "a sword", app.Call("read", "until", "sword").Text("text"))
	})
}

func TestAFullLineHoldsTheProgramBackAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := prepare(t).Boot()
		line, long := connect(app), strings.Repeat("x", 1<<20)+"."
		emit(t, line, long)
		go emit(t, line, "more!")
		assert.Equal(t, "ERR_CHANNEL_OVERFLOW", fault.CodeOf(app.Failure("read", "until", "!")))
		assert.Len(t, app.Call("read", "until", ".").Text("text"), len(long))
		assert.Equal(t, "more!", app.Call("read", "until", "!").Text("text"))
	})
}

func TestUnreadOutputCountsAsAStore(t *testing.T) {
	app := prepare(t)
	app.Host.Limits.StoreBytes = 10_000
	line := connect(app.Boot())
	for range 3 {
		emit(t, line, strings.Repeat("x", 6000)+".")
		app.Result("read", "until", ".")
	}
	_, err := line.Write(make([]byte, 20_000))
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err))
}
