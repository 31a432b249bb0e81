package console_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/console"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const dialogue = `
kind: Telo.Application
metadata: { name: App }
imports: { Console: builtin:console }
targets:
  - { name: one, invoke: !ref Console.readLine, inputs: { prompt: "{cyan first}? " } }
  - { name: two, invoke: !ref Console.readLine, inputs: { prompt: "second? " } }
  - { invoke: !ref Console.writeLine, inputs: { output: "${{ steps.one.result.value }}+${{ steps.two.result.value }}" } }
`

func TestReadLineTakesPipedLinesInTurn(t *testing.T) {
	f := kerneltest.New(t, dialogue, console.Module)
	f.Host.Stdin = strings.NewReader("a\r\nb")
	assert.Equal(t, "first? second? a+b\n", f.Output())
}

func TestReadLineFailsAtTheEndOfInput(t *testing.T) {
	f := kerneltest.New(t, dialogue, console.Module)
	f.Host.Stdin = strings.NewReader("a\n")
	require.ErrorContains(t, f.Run(), "standard input has ended")
}

func TestReadLineCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := kerneltest.New(t, dialogue, console.Module)
		stdin, typist := io.Pipe()
		f.Host.Stdin = stdin
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := f.App().Run(ctx)
		assert.Equal(t, fault.Cancelled, fault.CodeOf(err))
		require.NoError(t, typist.Close())
	})
}

// spinning prints a stream behind a spinner. Its first item takes 250 ms.
func spinning(t *testing.T, rest func(context.Context) (any, error)) (string, error) {
	t.Helper()
	slow := kernel.Stateless(func(context.Context, *kernel.Resource, struct{}) (any, error) {
		wait := 250 * time.Millisecond
		return value.NewStream(func(ctx context.Context) (any, error) {
			time.Sleep(wait)
			wait = 0
			return rest(ctx)
		}, nil), nil
	})
	f := kerneltest.New(t, `
kind: Telo.Application
metadata: { name: App }
imports: { Console: builtin:console, Source: builtin:source }
targets:
  - { name: source, invoke: !ref slow }
  - { name: spun, invoke: !ref spinner, inputs: { input: !cel steps.source.result } }
  - { invoke: !ref print, inputs: { input: !cel steps.spun.result.output } }
---
{ kind: Source.Slow, metadata: { name: slow } }
---
{ kind: Console.StreamWait, metadata: { name: spinner }, prefix: "{dim >}", frames: [x, y], intervalMs: 100 }
---
{ kind: Console.WriteStream, metadata: { name: print } }
`, console.Module, kernel.Module{Name: "source", Controllers: map[string]kernel.Controller{"Slow": slow}, Manifest: `
{ kind: Telo.Library, metadata: { name: Source } }
---
{ kind: Telo.Definition, metadata: { name: Slow }, capability: Telo.Invocable }`})
	err := f.Run()
	return f.Stdout.String(), err
}

func TestStreamWaitSpinsUntilTheFirstItem(t *testing.T) {
	const spun = "> \bx\by\bx\b \b"
	synctest.Test(t, func(t *testing.T) {
		output, err := spinning(t, value.StreamOf("{red a}", []byte("{red b}")).Next)
		require.NoError(t, err)
		assert.Equal(t, spun+"a{red b}", output)

		output, err = spinning(t, value.StreamOf().Next)
		require.NoError(t, err)
		assert.Equal(t, spun, output)

		output, err = spinning(t, func(context.Context) (any, error) { return nil, errors.New("broken") })
		require.ErrorContains(t, err, "broken")
		assert.Equal(t, spun, output)

		_, err = spinning(t, value.StreamOf(1.0).Next)
		assert.Equal(t, "ERR_INVALID_INPUT", fault.CodeOf(err))
	})
}
