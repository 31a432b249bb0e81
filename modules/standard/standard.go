// Package standard lists the modules that both binaries carry.
package standard

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/modules/run"
	"github.com/telo-operator/telo-operator/modules/timer"
)

// Modules returns the standard library.
func Modules() []kernel.Module {
	return slices.Concat([]kernel.Module{run.Module, timer.Module}, tools(), web(), scripts(), streams(), data(), coordination(), durable())
}
