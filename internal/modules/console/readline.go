package console

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// keyboard is an application's standard input. All its readers share one buffer, so no line is lost.
type keyboard struct {
	lines *bufio.Scanner
	// turn is held by one caller at a time.
	turn chan struct{}
	// scanned is set while a read is under way. A read cannot be interrupted, so one that its caller
	// has given up on is left for the next.
	scanned chan bool
}

func newKeyboard(stdin io.Reader) *keyboard {
	k := &keyboard{lines: bufio.NewScanner(stdin), turn: make(chan struct{}, 1)}
	k.lines.Buffer(nil, value.MaxBytes)
	return k
}

func readLine(ctx context.Context, r *kernel.Resource, inputs struct{ Prompt string }) (any, error) {
	host := r.Host()
	k := kernel.Shared(r, func() *keyboard { return newKeyboard(host.Stdin) })
	select {
	case k.turn <- struct{}{}:
		defer func() { <-k.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if _, err := host.Stdout.Write(render(inputs.Prompt, host.Terminal)); err != nil {
		return nil, err
	}
	line, err := k.next(ctx)
	return value.MapOf("value", line), err
}

func (k *keyboard) next(ctx context.Context) (string, error) {
	if k.scanned == nil {
		scanned := make(chan bool, 1)
		k.scanned = scanned
		go func() { scanned <- k.lines.Scan() }()
	}
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case found := <-k.scanned:
		k.scanned = nil
		switch {
		case found:
			return k.lines.Text(), nil
		case errors.Is(k.lines.Err(), bufio.ErrTooLong):
			return "", fault.Limit("a line of input may take %d MiB", value.MaxBytes>>20)
		}
		return "", cmp.Or(k.lines.Err(), errors.New("standard input has ended, so there is no line to read"))
	}
}
