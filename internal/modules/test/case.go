package test

import (
	"context"
	"fmt"
	"maps"
	"path"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/envfile"
	"github.com/telo-operator/telo-operator/internal/modules/internal/transcript"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

type testCase struct {
	parent *kernel.Resource
	name   string
	source manifest.Source
	// env is laid over the suite's environment.
	env map[string]string
}

// runAndReport shows what the test prints as it goes if live is set, and otherwise only if it fails.
func (t testCase) runAndReport(ctx context.Context, live bool) (passed bool, err error) {
	parent, output := t.parent.Host(), &transcript.Transcript{}
	host := parent.Child()
	if !live {
		host.Stdout, host.Stderr = output, output
	}
	start := parent.Clock.Now()
	problems := t.run(ctx, host)
	label := fmt.Sprintf("%s (%dms)", t.name, parent.Clock.Now().Sub(start).Milliseconds())
	if problems == nil {
		_, err = fmt.Fprintf(parent.Stdout, "PASS %s\n", label)
		return true, err
	}
	details := output.String() + "  " + strings.Join(problems, "\n  ")
	_, err = fmt.Fprintf(parent.Stderr, "FAIL %s\n%s\n", label, t.parent.Secrets().Text(details))
	return false, err
}

func (t testCase) run(ctx context.Context, host kernel.Host) (problems []string) {
	defer func() {
		if cause := recover(); cause != nil {
			problems = []string{fmt.Sprintf("the test panicked: %v", cause)}
		}
	}()
	compiled := t.parent.Runtime().Compile(ctx, t.source, host)
	for _, problem := range compiled.Diagnostics.Errors() {
		problems = append(problems, problem.String())
	}
	if problems != nil {
		return problems
	}
	env, err := envfile.Read(manifest.Source{Bundle: t.source.Bundle, Path: path.Dir(t.source.Path)})
	var app *kernel.App
	if err == nil {
		maps.Copy(env, host.Env)
		maps.Copy(env, t.env)
		host.Env = env
		app, err = t.parent.Runtime().New(compiled, host)
	}
	if err == nil {
		_, err = app.Run(ctx)
	}
	if err != nil {
		return []string{fault.Describe(err)}
	}
	return nil
}
