package kernel_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// A kind with a configuration. The kernel evaluates `prefix` once, before it calls the controller. `line`
// reads the inputs of a call, so it arrives as a Template, which the controller evaluates.
func ExampleConfigured() {
	const library = `
kind: Telo.Library
metadata: { name: Printer, version: 1.0.0 }
exports: { kinds: [Print] }
---
kind: Telo.Definition
metadata: { name: Print }
capability: Telo.Invocable
schema:
  type: object
  required: [prefix, line]
  properties:
    prefix: { type: string, x-telo-eval: compile }
    line:
      type: string
      x-telo-context: { type: object, properties: { inputs: {} } }
`
	type config struct {
		Prefix string
		Line   kernel.Template
	}
	newPrinter := func(_ context.Context, r *kernel.Resource, c config) (kernel.Instance, error) {
		return kernel.Func[*value.Map](func(ctx context.Context, inputs *value.Map) (any, error) {
			line, err := kernel.Eval[string](ctx, c.Line, r.Scope().With("inputs", inputs))
			if err != nil {
				return nil, err
			}
			_, err = fmt.Fprintln(r.Host().Stdout, c.Prefix, line)
			return nil, err
		}), nil
	}

	runApplication(`
kind: Telo.Application
metadata: { name: Shop }
imports: { Printer: builtin:printer }
variables:
  region: { env: REGION, type: string, default: eu }
targets:
  - { invoke: !ref print, inputs: { item: tea } }
---
kind: Printer.Print
metadata: { name: print }
prefix: !interpolate "[${{ variables.region }}]"
line: !cel upper(inputs.item)
`, kernel.Module{
		Name:        "printer",
		Manifest:    library,
		Controllers: map[string]kernel.Controller{"Print": kernel.Configured(newPrinter)},
	})
	// Output: [eu] TEA
}

// A kind that calls another resource. x-telo-ref makes a field a reference, and says what it may name.
func ExampleRef() {
	const library = `
kind: Telo.Library
metadata: { name: Twice, version: 1.0.0 }
exports: { kinds: [Call] }
---
kind: Telo.Definition
metadata: { name: Call }
capability: Telo.Invocable
schema:
  type: object
  required: [handler]
  properties:
    handler: { x-telo-ref: { kind: Telo.Invocable, use: call } }
`
	type config struct{ Handler *kernel.Ref }
	newCall := func(_ context.Context, _ *kernel.Resource, c config) (kernel.Instance, error) {
		return kernel.Func[*value.Map](func(ctx context.Context, inputs *value.Map) (any, error) {
			if _, err := c.Handler.Invoke(ctx, inputs); err != nil {
				return nil, err
			}
			return c.Handler.Invoke(ctx, inputs)
		}), nil
	}

	runApplication(`
kind: Telo.Application
metadata: { name: Hello }
imports: { Twice: builtin:twice, Greeter: builtin:greeter }
targets:
  - { invoke: !ref twice, inputs: { name: Ada } }
---
kind: Twice.Call
metadata: { name: twice }
handler: { kind: Greeter.Greet }
`, greeterModule, kernel.Module{
		Name:        "twice",
		Manifest:    library,
		Controllers: map[string]kernel.Controller{"Call": kernel.Configured(newCall)},
	})
	// Output:
	// Hello, Ada!
	// Hello, Ada!
}

// A check lets `telo check` find what a schema cannot express.
func ExampleCheck() {
	const library = `
kind: Telo.Library
metadata: { name: Window, version: 1.0.0 }
exports: { kinds: [Range] }
---
kind: Telo.Definition
metadata: { name: Range }
capability: Telo.Provider
schema:
  type: object
  properties: { from: { type: number }, to: { type: number } }
`
	checkRange := func(declared *program.Resource) error {
		// A field that holds an expression is no number yet, and is left to the controller.
		from, hasFrom := value.AsFloat(declared.Config.At("from"))
		to, hasTo := value.AsFloat(declared.Config.At("to"))
		if hasFrom && hasTo && to < from {
			return fault.Locate(errors.New("to is less than from"), "", declared.Node.Locate("to"))
		}
		return nil
	}

	runApplication(`kind: Telo.Application
metadata: { name: Shop }
imports: { Window: builtin:window }
---
kind: Window.Range
metadata: { name: hours }
from: 9
to: 5
`, kernel.Module{Name: "window", Manifest: library, Checks: map[string]kernel.Check{"Range": checkRange}})
	// Output: hours (telo.yaml:8): ERR_MANIFEST_VALIDATION_FAILED: Window.Range/hours: to is less than from
}

func ExampleRedactor() {
	var secrets kernel.Redactor
	secrets.Add("s3cr3t/t0ken")

	fmt.Println(secrets.Text("login failed for s3cr3t/t0ken"))
	fmt.Println(secrets.Text("GET /?token=s3cr3t%2Ft0ken"))
	fmt.Println(secrets.Text("Authorization: Basic czNjcjN0L3Qwa2Vu"))
	// Output:
	// login failed for [REDACTED]
	// GET /?token=[REDACTED]
	// Authorization: Basic [REDACTED]
}
