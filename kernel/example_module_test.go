package kernel_test

import (
	"context"
	"fmt"
	"os"
	"testing/fstest"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// greeterLibrary defines the module's one kind. A real module keeps this in telo.yaml, and embeds it.
const greeterLibrary = `
kind: Telo.Library
metadata: { name: Greeter, version: 1.0.0 }
exports: { kinds: [Greet] }
---
kind: Telo.Definition
metadata: { name: Greet, description: Greets somebody on standard output. }
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  additionalProperties: false
  properties:
    name: { description: Whom to greet., type: string, default: world }
`

// greeterModule is imported as builtin:greeter.
var greeterModule = kernel.Module{
	Name:        "greeter",
	Manifest:    greeterLibrary,
	Controllers: map[string]kernel.Controller{"Greet": kernel.Stateless(greet)},
}

type greetInputs struct{ Name string }

// greet gets inputs that the kernel has checked against inputType, with their defaults.
func greet(_ context.Context, r *kernel.Resource, inputs greetInputs) (any, error) {
	_, err := fmt.Fprintf(r.Host().Stdout, "Hello, %s!\n", inputs.Name)
	return nil, err
}

// A module is a library in YAML, with a controller for each of its kinds.
func ExampleModule() {
	runApplication(`
kind: Telo.Application
metadata: { name: Hello }
imports: { Greeter: builtin:greeter }
targets:
  - { invoke: !ref greet, inputs: { name: Ada } }
  - { invoke: !ref greet }
---
kind: Greeter.Greet
metadata: { name: greet }
`, greeterModule)
	// Output:
	// Hello, Ada!
	// Hello, world!
}

// runApplication does what `telo run` does, on a host that grants nothing but standard output.
func runApplication(text string, modules ...kernel.Module) {
	ctx, host := context.Background(), kernel.Host{Stdout: os.Stdout}
	files := &manifest.Bundle{Files: fstest.MapFS{"telo.yaml": {Data: []byte(text)}}}

	rt := kernel.NewRuntime(modules...)
	compiled := rt.Compile(ctx, manifest.Source{Bundle: files, Path: "telo.yaml"}, host)
	app, err := rt.New(compiled, host)
	if err == nil {
		_, err = app.Run(ctx)
	}
	if err != nil {
		fmt.Println(fault.Describe(err))
	}
}
