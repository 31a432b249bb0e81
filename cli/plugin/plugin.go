// Package plugin builds a `kubectl telo` that has modules of your own.
//
// `kubectl telo plan` evaluates manifests on your machine, so it needs the modules that the cluster's
// runners have. Hand [Main] those that you hand to [github.com/telo-operator/telo-operator/cli.Main], and
// name the binary kubectl-telo.
package plugin

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // The auth providers that a kubeconfig may name.

	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/internal/plugin"
	"github.com/telo-operator/telo-operator/kernel"
)

// exitBadModule is not 1, which from `plan` would mean that something changes.
const exitBadModule = 2

// Main runs `kubectl telo` with the process's arguments, and with the standard modules and the extra
// ones. Then it exits. It first refuses an extra module whose name is taken or whose manifest does
// not compile.
//
// Under the name kubectl_complete-telo, which kubectl looks for, it completes a command line instead.
func Main(extra ...kernel.Module) {
	modules, err := standard.With(extra...)
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(exitBadModule)
	}
	args := os.Args[1:]
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl_complete-") {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	streams := genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}
	os.Exit(plugin.Run(context.Background(), args, streams, modules))
}
