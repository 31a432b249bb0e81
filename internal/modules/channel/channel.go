// Package channel holds a dialogue in text with a running program.
package channel

import (
	"context"
	_ "embed"
	"time"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "channel".
var Module = kernel.Module{
	Name:     "channel",
	Versions: "<0.5.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"SendLine":  kernel.Configured(newSendLine),
		"ReadUntil": kernel.Configured(newReadUntil),
		"End":       kernel.Configured(newEnd),
	},
	Checks: map[string]kernel.Check{"ReadUntil": kernel.CheckDurations("timeout")},
}

// Text is the instance of a kind that extends Channel.Text.
type Text interface {
	Line() *Line
}

type config struct {
	Channel *kernel.Ref
	Timeout time.Duration
}

func (c config) line() (*Line, error) {
	program, err := kernel.As[Text](c.Channel)
	if err != nil {
		return nil, err
	}
	return program.Line(), nil
}

func newSendLine(_ context.Context, _ *kernel.Resource, config config) (kernel.Instance, error) {
	line, err := config.line()
	return kernel.Func[struct{ Text string }](func(ctx context.Context, inputs struct{ Text string }) (any, error) {
		return nil, line.send(ctx, inputs.Text+"\n")
	}), err
}

func newEnd(_ context.Context, _ *kernel.Resource, config config) (kernel.Instance, error) {
	line, err := config.line()
	return kernel.Func[*value.Map](func(context.Context, *value.Map) (any, error) {
		line.endInput()
		return nil, nil
	}), err
}

// newReadUntil makes the line keep its output from now on, which is before the program is run.
func newReadUntil(ctx context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	line, err := config.line()
	if err != nil {
		return nil, err
	}
	_, err = r.Effect(ctx, "read "+config.Channel.Name(), func(context.Context) (effects.Inverse, error) {
		leave := line.addReader()
		return func(context.Context) error {
			leave()
			return nil
		}, nil
	})
	return kernel.Func[struct{ Until string }](func(ctx context.Context, inputs struct{ Until string }) (any, error) {
		waiting, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		go func() {
			if r.Host().Clock.Sleep(waiting, config.Timeout) == nil {
				stop(timeoutError{config.Timeout})
			}
		}()
		text, err := line.readUntil(waiting, inputs.Until)
		if err != nil {
			return nil, err
		}
		return value.MapOf("text", text), expr.Spend(ctx, 0, int64(len(text)))
	}), err
}

// timeoutError is the cause with which a read's wait is ended.
type timeoutError struct{ waited time.Duration }

func (e timeoutError) Error() string { return "nothing more came within " + e.waited.String() }
