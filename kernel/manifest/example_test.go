package manifest_test

import (
	"fmt"
	"testing/fstest"

	"github.com/telo-operator/telo-operator/kernel/manifest"
)

func ExampleParser() {
	var parser manifest.Parser
	documents, err := parser.Parse("telo.yaml", []byte(`kind: Telo.Sequence
metadata: { name: main }
steps:
  - name: greet
    invoke: !ref greeter
`))
	if err != nil {
		panic(err)
	}

	invoke := documents[0].Find("steps", "0", "invoke")
	fmt.Println(invoke.At, invoke.Tag, invoke.Scalar)
	fmt.Println(documents[0].Get("outputs").Get("total") == nil)
	// Output:
	// telo.yaml:5 !ref greeter
	// true
}

func ExampleSource_Sibling() {
	file := manifest.Source{Bundle: &manifest.Bundle{Files: fstest.MapFS{}}, Path: "shop/telo.yaml"}

	library, err := file.Sibling("../billing/telo.yaml")
	fmt.Println(library, err)
	_, err = file.Sibling("../../other/telo.yaml")
	fmt.Println(err)
	// Output:
	// billing/telo.yaml <nil>
	// the path '../../other/telo.yaml' leaves the application's files
}
