// Package moduletest lets a test call resources from Go, and be what they call.
package moduletest

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const probeManifest = `
kind: Telo.Library
metadata: { name: Probe, version: 1.0.0 }
exports: { kinds: [Body, Handle] }
---
kind: Telo.Definition
metadata: { name: Body }
capability: Telo.Invocable
schema: { type: object }
---
kind: Telo.Definition
metadata: { name: Handle }
capability: Telo.Provider
schema:
  type: object
  properties:
    to: { x-telo-ref: { kind: [Telo.Invocable, Telo.Runnable, Telo.Provider, Telo.Service], use: dependency } }
`

var (
	libraryName  = regexp.MustCompile(`name: (\w+)`)
	resourceName = regexp.MustCompile(`(?m)^metadata: \{ name: (\w+) \}`)
)

// App is an application under test.
type App struct {
	*kerneltest.Fixture
	// Body is what the resource `body` does.
	Body func(ctx context.Context, inputs *value.Map) (any, error)
	// Running is set by Boot.
	Running *kernel.App

	t       testing.TB
	handles map[string]handle
}

// handle is a resource of the probe, with its reference to one of the test's.
type handle struct {
	*kernel.Resource
	to *kernel.Ref
}

// New makes an application of resources, each with a line `metadata: { name: x }`. It imports the
// modules under their libraries' names. As in kerneltest.New, other files may follow the resources.
func New(t testing.TB, resources string, modules ...kernel.Module) *App {
	t.Helper()
	return Pinned(t, "", resources, modules...)
}

// Pinned is New with the import of the first module pinned to a version, unless that is empty.
func Pinned(t testing.TB, version, resources string, modules ...kernel.Module) *App {
	t.Helper()
	a := &App{t: t, handles: map[string]handle{}}
	modules = append(modules, a.probe())
	var text strings.Builder
	text.WriteString("kind: Telo.Application\nmetadata: { name: Test }\nimports:\n")
	for i, module := range modules {
		reference := "builtin:" + module.Name
		if i == 0 && version != "" {
			reference += "@" + version
		}
		fmt.Fprintf(&text, "  %s: %s\n", libraryName.FindStringSubmatch(module.Manifest)[1], reference)
	}
	text.WriteString("---\nkind: Probe.Body\nmetadata: { name: body }\n")
	for _, match := range resourceName.FindAllStringSubmatch(resources, -1) {
		fmt.Fprintf(&text, "---\nkind: Probe.Handle\nmetadata: { name: %sHandle }\nto: !ref %[1]s\n", match[1])
	}
	a.Fixture = kerneltest.New(t, text.String()+"---\n"+resources, modules...)
	return a
}

func (a *App) probe() kernel.Module {
	return kernel.Module{Name: "probe", Manifest: probeManifest, Controllers: map[string]kernel.Controller{
		"Body": kernel.Stateless(func(ctx context.Context, _ *kernel.Resource, inputs *value.Map) (any, error) {
			return a.Body(ctx, inputs)
		}),
		"Handle": kernel.Configured(func(_ context.Context, r *kernel.Resource, config struct{ To *kernel.Ref }) (kernel.Instance, error) {
			a.handles[config.To.Name()] = handle{r, config.To}
			return kernel.NoInit{}, nil
		}),
	}}
}

// Boot initializes the application.
func (a *App) Boot() *App {
	a.t.Helper()
	a.Running = a.Start()
	return a
}

// Ref returns a reference to a resource.
func (a *App) Ref(name string) *kernel.Ref { return a.handles[name].to }

// Instance returns a resource's instance.
func Instance[T any](a *App, name string) T {
	a.t.Helper()
	instance, err := kernel.As[T](a.Ref(name))
	require.NoError(a.t, err)
	return instance
}

// Parallel runs work so many times at once, and counts how often it gives true.
func Parallel(times int, work func(i int) bool) (count int) {
	var (
		all sync.WaitGroup
		mu  sync.Mutex
	)
	for i := range times {
		all.Go(func() {
			if work(i) {
				mu.Lock()
				defer mu.Unlock()
				count++
			}
		})
	}
	all.Wait()
	return count
}
