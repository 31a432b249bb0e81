package program_test

import (
	"context"
	"fmt"
	"testing/fstest"

	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// compileExample compiles a manifest that uses only the core kinds.
func compileExample(text string) *program.Program {
	files := &manifest.Bundle{Files: fstest.MapFS{"telo.yaml": {Data: []byte(text)}}}
	return program.NewCompiler(nil).Compile(context.Background(), manifest.Source{Bundle: files, Path: "telo.yaml"}, program.Options{})
}

func Example() {
	compiled := compileExample(`
kind: Telo.Application
metadata: { name: Shop }
---
kind: Telo.Sequence
metadata: { name: checkout }
steps:
  - { name: sum, invoke: !ref total }
---
kind: Telo.Value
metadata: { name: total }
value: !cel inputs.price * inputs.count
`)
	block := compiled.Root.Block
	for _, ref := range block.Lookup("checkout").Refs {
		fmt.Println(program.DottedPath(ref.Path), "is the", ref.Target.KindName, "at", ref.Target.At)
	}
	for _, e := range block.Lookup("total").Exprs {
		fmt.Println(program.DottedPath(e.Path), "reads", e.Reads(), "on each call:", e.Phase == program.Runtime)
	}
	// Output:
	// steps[0].invoke is the Telo.Value at telo.yaml:10
	// value reads [[inputs price] [inputs count]] on each call: true
}

// A manifest that chooses by an input compiles to a variant for each of its values.
func ExampleProgram_Configurations() {
	compiled := compileExample(`
kind: Telo.Application
metadata: { name: Shop }
variables:
  sale: { env: SALE, type: boolean }
---
kind: Telo.Value
metadata: { name: price }
value: !if { if: !cel variables.sale, then: 8, else: 10 }
`)
	for _, variant := range compiled.Configurations() {
		fmt.Println(variant.Settings, variant.Root.Block.Lookup("price").Config.At("value"))
	}
	// Output:
	// [variables.sale is false] 10
	// [variables.sale is true] 8
}
