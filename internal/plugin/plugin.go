// Package plugin is the command line of `kubectl telo`.
package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/version"
	"github.com/telo-operator/telo-operator/kernel"
)

// The exit codes. Those of `plan` are those of kubectl diff, so none of its errors may give 1.
const (
	exitFailed     = 1
	exitChanges    = 1
	exitPlanFailed = 2
)

// exitCode ends a command that has said all that there is to say.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// session is what all subcommands share.
type session struct {
	genericiooptions.IOStreams
	kubeconfig *genericclioptions.ConfigFlags
	modules    []kernel.Module
}

// Run runs the plugin with the arguments that follow `kubectl telo`, and returns its exit code. The
// modules are those that the cluster's runners have.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams, modules []kernel.Module) int {
	// The burst is kubectl's, for the discovery of a cluster with many CRDs.
	const burst, rate = 300, 50
	s := &session{IOStreams: streams, kubeconfig: genericclioptions.NewConfigFlags(true).WithDiscoveryBurst(burst).WithDiscoveryQPS(rate), modules: modules}
	root := &cobra.Command{
		Use: "kubectl-telo", Short: "Preview, inspect and follow Telo applications",
		Annotations:  map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl telo"},
		SilenceUsage: true, SilenceErrors: true, Version: version.String(),
	}
	root.SetVersionTemplate("{{.Version}}\n")
	s.kubeconfig.AddFlags(root.PersistentFlags())
	completeFlag(root, "namespace", s.completeNamespaces)
	completeFlag(root, "context", s.completeContexts)
	plan := newPlanCommand(s)
	root.AddCommand(plan, newTreeCommand(s), newLogsCommand(s))
	root.SetArgs(append([]string{}, args...)) // With nil, cobra would read those of the process.
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	ran, err := root.ExecuteContextC(ctx)
	if code, isCode := errors.AsType[exitCode](err); isCode || err == nil {
		return int(code)
	}
	fmt.Fprintln(streams.ErrOut, "error:", err)
	if ran == plan {
		return exitPlanFailed
	}
	return exitFailed
}

// application reads the one with a name, which may be written as kubectl takes it: telo/shop.
func (s *session) application(ctx context.Context, name string) (*v1alpha1.TeloApplication, error) {
	if kind, rest, hasKind := strings.Cut(name, "/"); hasKind {
		kind, _, _ = strings.Cut(strings.ToLower(kind), ".")
		if !slices.Contains([]string{"telo", "teloapplication", "teloapplications"}, kind) {
			return nil, fmt.Errorf("%s is not a TeloApplication", name)
		}
		name = rest
	}
	namespace, _, err := s.kubeconfig.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return nil, err
	}
	config, err := s.kubeconfig.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	mapper, err := s.kubeconfig.ToRESTMapper()
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	reader, err := client.New(config, client.Options{Scheme: scheme, Mapper: mapper})
	if err != nil {
		return nil, err
	}
	app := &v1alpha1.TeloApplication{}
	return app, reader.Get(ctx, types.NamespacedName{Namespace: namespace, Name: name}, app)
}

func oneName(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("name one application, as in: %s shop", command.CommandPath())
	}
	return nil
}

// format is the value of --output.
type format struct {
	chosen  string
	allowed []string
}

const textFormat, jsonFormat, mermaidFormat = "text", "json", "mermaid"

func addFormatFlag(command *cobra.Command, others ...string) *format {
	f := &format{chosen: textFormat, allowed: append([]string{textFormat}, others...)}
	command.Flags().VarP(f, "output", "o", "Output format. One of: "+strings.Join(f.allowed, ", "))
	completeFlag(command, "output", cobra.FixedCompletions(f.allowed, cobra.ShellCompDirectiveNoFileComp))
	return f
}

func (f *format) String() string { return f.chosen }
func (*format) Type() string     { return "string" }

func (f *format) Set(chosen string) error {
	if !slices.Contains(f.allowed, chosen) {
		return fmt.Errorf("the formats are %s", strings.Join(f.allowed, ", "))
	}
	f.chosen = chosen
	return nil
}

func printJSON[T any](out io.Writer, v T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}
