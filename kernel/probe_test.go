package kernel_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/modules/console"
	"github.com/telo-operator/telo-operator/internal/modules/run"
	"github.com/telo-operator/telo-operator/internal/modules/timer"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const probeManifest = `
kind: Telo.Library
metadata: { name: Probe }
---
kind: Telo.Definition
metadata: { name: Thing }
capability: Telo.Runnable
schema:
  type: object
  properties:
    needs: { type: array, items: { x-telo-ref: { kind: Telo.Runnable, use: dependency } } }
    tag: { x-telo-eval: compile }
    size: { type: integer, default: 3, x-telo-eval: compile }
    steps: { type: array, items: { $ref: "telo://manifest#/$defs/Step" } }
    undo: { type: array, items: { $ref: "telo://manifest#/$defs/Step" } }
---
kind: Telo.Definition
metadata: { name: Watched }
extends: Self.Thing
status:
  type: object
  properties: { port: { type: integer } }
---
kind: Telo.Definition
metadata: { name: Sink }
capability: Telo.Sink
schema: { type: object }
`

var (
	errBroken  = errors.New("broken")
	errRefused = errors.New("refused")
)

// probe is a module whose resources do what a test tells them. Each stage of a resource records an
// effect named "<resource> <stage>", and then calls the hook of that name.
type probe struct {
	mu       sync.Mutex
	hooks    map[string]hook
	refusing map[string]bool
	// history holds "+effect" for each action, and "-effect" for each inverse that succeeded.
	history []string
}

type hook func(ctx context.Context, r *kernel.Resource) error

func newProbe() *probe { return &probe{hooks: map[string]hook{}, refusing: map[string]bool{}} }

const header = `
kind: Telo.Application
metadata: { name: Test }
imports: { P: builtin:probe, Run: builtin:run, Console: builtin:console, Timer: builtin:timer }
`

// fixture returns an application: the header above, and then the given text.
func (p *probe) fixture(t *testing.T, rest string) *kerneltest.Fixture {
	t.Helper()
	return p.files(t, header+strings.TrimPrefix(rest, "\n"))
}

func (p *probe) files(t *testing.T, archive string) *kerneltest.Fixture {
	t.Helper()
	create := func(ctx context.Context, r *kernel.Resource) (kernel.Instance, error) {
		return &thing{p, r}, p.stage(ctx, r, "create")
	}
	module := kernel.Module{Name: "probe", Manifest: probeManifest, Controllers: map[string]kernel.Controller{"Thing": create, "Sink": create}}
	return kerneltest.New(t, archive, module, run.Module, console.Module, timer.Module)
}

func (p *probe) stage(ctx context.Context, r *kernel.Resource, stage string) error {
	name := r.Path() + " " + stage
	if _, err := r.Effect(ctx, name, p.action(name)); err != nil {
		return err
	}
	return p.call(ctx, r, name)
}

func (p *probe) call(ctx context.Context, r *kernel.Resource, name string) error {
	if hook := p.hooks[name]; hook != nil {
		return hook(ctx, r)
	}
	return nil
}

func (p *probe) action(name string) effects.Action {
	return func(context.Context) (effects.Inverse, error) {
		p.note("+" + name)
		return func(context.Context) error {
			if p.refusing[name] {
				return errRefused
			}
			p.note("-" + name)
			return nil
		}, nil
	}
}

func (p *probe) note(entry string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.history = append(p.history, entry)
}

// take returns the history since it was last taken.
func (p *probe) take() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	history := p.history
	p.history = nil
	return history
}

func count(history []string, entry string) int {
	return len(slices.DeleteFunc(slices.Clone(history), func(other string) bool { return other != entry }))
}

// failing returns a hook that fails so many times.
func failing(times int, err error) hook {
	return func(context.Context, *kernel.Resource) error {
		if times--; times >= 0 {
			return err
		}
		return nil
	}
}

const always = 1 << 30

type thing struct {
	probe    *probe
	resource *kernel.Resource
}

func (th *thing) Init(ctx context.Context) error { return th.probe.stage(ctx, th.resource, "init") }

func (th *thing) Run(ctx context.Context) error { return th.probe.stage(ctx, th.resource, "run") }

func (th *thing) Snapshot() (*value.Map, error) {
	return th.resource.Config().Without("needs", "steps", "undo"), th.probe.call(context.Background(), th.resource, th.resource.Path()+" publish")
}

// things declares resources: "b:a,c" is b, which needs a and c.
func things(declarations ...string) string {
	var text strings.Builder
	for _, declaration := range declarations {
		name, needs, _ := strings.Cut(declaration, ":")
		text.WriteString("---\nkind: P.Thing\nmetadata: { name: " + name + " }\n")
		if needs != "" {
			text.WriteString("needs: [!ref " + strings.ReplaceAll(needs, ",", " , !ref ") + " ]\n")
		}
	}
	return text.String()
}

// states renders a report as "name State" or "name Deferred by root".
func states(app *kernel.App) []string {
	var lines []string
	for _, entry := range app.Report().Resources {
		line := entry.Name + " " + string(entry.State)
		if entry.BlockedBy != "" {
			line += " by " + entry.BlockedBy
		}
		lines = append(lines, line)
	}
	return lines
}
