// Package javascript runs scripts on goja.
//
// An application has one interpreter, and so one globalThis. Goroutines take turns on it: a turn runs
// JavaScript until its promise jobs are drained, and never waits. Whatever does wait (a timer, a fetch,
// a stream) does so outside, and takes another turn to deliver its result. Every turn and every promise
// job belongs to a call, whose cancellation and budget apply to it.
package javascript

import (
	"context"
	_ "embed"
	"errors"
	"net/http"

	"github.com/dop251/goja"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/modules/httpclient"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "javascript".
var Module = kernel.Module{
	Name:        "javascript",
	Versions:    "<0.15.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Script": kernel.Configured(newScript)},
	Checks:      map[string]kernel.Check{"Script": kernel.CheckScript(checkSyntax)},
}

var errTornDown = errors.New("the script has been torn down")

type config struct{ Code string }

type script struct {
	kernel.NoInit
	resource *kernel.Resource
	program  *goja.Program
	loop     *loop
	// entry is the program's function, made on first use. Only a turn touches it.
	entry goja.Value

	lifetime   context.Context //nolint:containedctx // What calls leave behind ends with it.
	operations effects.Counter
	transport  http.RoundTripper
}

func newScript(ctx context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	program, err := compile(r.Path(), config.Code)
	if err != nil {
		return nil, err
	}
	transport, err := httpclient.Transport(ctx, r)
	if err != nil {
		return nil, err
	}
	s := &script{resource: r, program: program, transport: transport, loop: kernel.Shared(r, func() *loop { return newLoop(r.Host()) })}
	_, err = r.Effect(ctx, "script timers and requests", s.start)
	return s, err
}

func (s *script) start(context.Context) (effects.Inverse, error) {
	lifetime, end := context.WithCancelCause(context.Background())
	s.lifetime = lifetime
	return func(ctx context.Context) error {
		end(errTornDown)
		timersIdle := s.loop.timers.drop(s)
		ctx, cancel := context.WithTimeout(ctx, s.resource.Host().Limits.Grace)
		defer cancel()
		for _, idle := range []<-chan struct{}{timersIdle, s.operations.Idle()} {
			select {
			case <-idle:
			case <-ctx.Done():
				s.resource.Logger().Warn("Abandoned work of a script that did not stop")
				return nil
			}
		}
		return nil
	}, nil
}

func (s *script) Invoke(ctx context.Context, inputs *value.Map) (any, error) {
	return s.call(ctx, func(e *engine) goja.Value {
		if s.entry == nil {
			s.entry = e.apply(must(e.vm.RunProgram(s.program)), e.library("generators"))
		}
		return e.apply(s.entry, e.toJS(inputs), e.core.telo)
	}, func(e *engine, result goja.Value) (any, error) {
		x := exporter{engine: e, script: s}
		exported := x.export(result, 0)
		return exported, expr.Spend(ctx, 0, x.bytes)
	})
}
