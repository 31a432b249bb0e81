// Package starlark runs Starlark scripts.
package starlark

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "starlark".
var Module = kernel.Module{
	Name:        "starlark",
	Versions:    "<0.14.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Script": kernel.Configured(newScript)},
	Checks:      map[string]kernel.Check{"Script": kernel.CheckScript(checkSyntax)},
}

// checkEvery is how many steps a script takes between looks at its cancellation and budget.
const checkEvery = 128

type config struct{ Code string }

type script struct {
	kernel.NoInit
	resource *kernel.Resource
	program  *starlark.Program
}

func newScript(_ context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	program, err := compile(config.Code)
	if err != nil {
		return nil, err
	}
	return &script{resource: r, program: program}, nil
}

func compile(code string) (*starlark.Program, error) {
	if code == "" {
		return nil, errors.New("the script is missing code")
	}
	dialect := &syntax.FileOptions{Set: true, TopLevelControl: true, GlobalReassign: true}
	_, program, err := starlark.SourceProgramOptions(dialect, "code", code, func(string) bool { return false })
	return program, err
}

func checkSyntax(code string) error {
	_, err := compile(code)
	return err
}

func (s *script) Invoke(ctx context.Context, inputs *value.Map) (any, error) {
	input, err := toStarlark(inputs)
	if err != nil {
		return nil, err
	}
	var stopped error
	thread := &starlark.Thread{
		Print: func(_ *starlark.Thread, text string) { s.resource.Logger().InfoContext(ctx, text) },
		OnMaxSteps: func(thread *starlark.Thread) {
			if stopped = errors.Join(context.Cause(ctx), expr.Spend(ctx, checkEvery, 0)); stopped != nil {
				thread.Cancel("stopped")
			}
			thread.SetMaxExecutionSteps(thread.ExecutionSteps() + checkEvery)
		},
	}
	thread.SetMaxExecutionSteps(checkEvery)
	result, err := s.run(thread, input)
	switch {
	case stopped != nil:
		return nil, stopped
	case err != nil:
		return nil, fmt.Errorf("StarlarkScript execution failed: %w", withLine(err))
	}
	return exportResult(ctx, result)
}

func (s *script) run(thread *starlark.Thread, input starlark.Value) (starlark.Value, error) {
	globals, err := s.program.Init(thread, nil)
	if err != nil {
		return nil, err
	}
	if !globals.Has("run") {
		return nil, errors.New("the script must define a function run(input)")
	}
	return starlark.Call(thread, globals["run"], starlark.Tuple{input}, nil)
}

func withLine(err error) error {
	if failed, found := errors.AsType[*starlark.EvalError](err); found {
		for depth := range len(failed.CallStack) {
			if line := failed.CallStack.At(depth).Pos.Line; line > 0 {
				return fmt.Errorf("%w (line %d of the code)", err, line)
			}
		}
	}
	return err
}
