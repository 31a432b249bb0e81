// Package cli builds a `telo` command that has modules of your own.
//
// A module is a [kernel.Module]: a library of kinds, with a Go function behind each. Hand yours to
// [Main], and manifests import it as builtin:<Name>:
//
//	func main() { cli.Main(greeter.Module) }
//
// The binary has every verb of the stock one, `telo runner` included. So an image that holds it
// runs applications in a cluster, under the stock manager.
//
// The package [github.com/telo-operator/telo-operator/cli/plugin] does the same for `kubectl telo`. It is
// apart from this one so that `telo` links nothing of Kubernetes.
package cli

import (
	"github.com/telo-operator/telo-operator/internal/command"
	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/kernel"
)

// Main runs `telo` with the process's arguments, and with the standard modules and the extra ones.
// It takes over the process's signals, and on any failure exits with 1.
//
// Whatever the verb, it first refuses an extra module whose name is taken, whose manifest does not
// compile, or whose controllers do not match its kinds. Extra modules may import the standard ones and each other.
func Main(extra ...kernel.Module) { command.Main(extra...) }

// Modules returns the standard modules and the extra ones, or the error with which [Main] would refuse
// those. Pass them to kerneltest.New, to test a module with a manifest that imports standard ones too.
func Modules(extra ...kernel.Module) ([]kernel.Module, error) { return standard.With(extra...) }
