package kerneltest_test

import (
	"context"
	"fmt"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

// greeter is the module under test.
var greeter = kernel.Module{
	Name: "greeter",
	Manifest: `
kind: Telo.Library
metadata: { name: Greeter, version: 1.0.0 }
exports: { kinds: [Greet] }
---
kind: Telo.Definition
metadata: { name: Greet }
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [name]
  properties:
    name: { type: string, minLength: 1 }
`,
	Controllers: map[string]kernel.Controller{
		"Greet": kernel.Stateless(func(_ context.Context, r *kernel.Resource, inputs struct{ Name string }) (any, error) {
			_, err := fmt.Fprintf(r.Host().Stdout, "Hello, %s!\n", inputs.Name)
			return nil, err
		}),
	},
}

const application = `
kind: Telo.Application
metadata: { name: Hello }
imports: { Greeter: builtin:greeter }
variables:
  name: { env: NAME, type: string }
targets:
  - invoke: !ref greet
    inputs: { name: !cel variables.name }
---
kind: Greeter.Greet
metadata: { name: greet }
`

func Example() {
	t := new(exampleTest) // In a test, this is its *testing.T.
	defer t.finish()

	f := kerneltest.New(t, application, greeter)
	f.Host.Env["NAME"] = "Ada"
	fmt.Print(f.Output())

	// A failure is told by its code.
	f = kerneltest.New(t, application, greeter)
	f.Host.Env["NAME"] = ""
	fmt.Println(fault.CodeOf(f.Run()))

	// A mistake in the manifest is found before anything runs.
	f = kerneltest.New(t, application, greeter)
	f.Rewrite("!ref greet", "!ref gret")
	fmt.Println(f.Compile().Diagnostics.Errors()[0].Code)
	// Output:
	// Hello, Ada!
	// ERR_INPUT_INVALID
	// UNRESOLVED_REFERENCE
}
