package cli_test

import (
	"context"
	"os"

	"github.com/telo-operator/telo-operator/cli"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// greeter has one kind, Greet. A larger module would embed its manifest from a file.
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
inputType: { type: object, required: [name], properties: { name: { type: string } } }
outputType: { type: object, required: [text], properties: { text: { type: string } } }
`,
	Controllers: map[string]kernel.Controller{"Greet": kernel.Stateless(greet)},
}

func greet(_ context.Context, _ *kernel.Resource, inputs struct{ Name string }) (any, error) {
	return value.MapOf("text", "Hello, "+inputs.Name), nil
}

// This telo runs manifests that import builtin:greeter.
func ExampleMain() {
	os.Args = []string{"telo", "run", "--no-cache-write", "testdata/hello.yaml"} // As a shell would set them.
	cli.Main(greeter)
	// Output: Hello, Ada
}
