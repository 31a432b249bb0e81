package plugin_test

import (
	"github.com/telo-operator/telo-operator/cli/plugin"
	"github.com/telo-operator/telo-operator/kernel"
)

// This plugin plans applications that import builtin:defaults.
func ExampleMain() {
	plugin.Main(kernel.Module{Name: "defaults", Manifest: `
kind: Telo.Library
metadata: { name: Defaults, version: 1.0.0 }
`})
}
