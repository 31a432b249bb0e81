package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/telo-operator/telo-operator/internal/forecast"
	"github.com/telo-operator/telo-operator/internal/kernel/local"
	"github.com/telo-operator/telo-operator/internal/kernel/remote"
)

type planCommand struct {
	*session
	files   resource.FilenameOptions
	options forecast.Options
	source  string
	format  *format
}

func newPlanCommand(s *session) *cobra.Command {
	p := &planCommand{session: s}
	command := &cobra.Command{
		Use: "plan (-f FILENAME | -k DIRECTORY)", Short: "Say what applying an application would do",
		Long: `Say what applying would do: which objects an application would create, change, replace and prune,
which actions it would do or undo, and what cannot be known before it runs. Nothing is changed.

Exit status: 0 if nothing would change, 1 if something would or may, 2 if it would fail or on an error.`,
		Example: `  kubectl telo plan -f app.yaml
  telo pack ./shop | kubectl telo plan -f -
  kubectl telo plan -f app.yaml --source .    # for spec.sourceRef, in a checkout of the source`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error { return p.run(command.Context()) },
	}
	flags := command.Flags()
	flags.StringSliceVarP(&p.files.Filenames, "filename", "f", nil, "The files, directories or URLs that would be applied; - is standard input")
	flags.StringVarP(&p.files.Kustomize, "kustomize", "k", "", "A kustomization directory that would be applied")
	flags.BoolVarP(&p.files.Recursive, "recursive", "R", false, "Process the directories of -f recursively")
	flags.StringVar(&p.source, "source", "", "The root of a checkout of the source that spec.sourceRef names")
	flags.BoolVar(&p.options.ServerSide, "server-side", false, "Plan for kubectl apply --server-side")
	flags.BoolVar(&p.options.ForceConflicts, "force-conflicts", false, "Plan for kubectl apply --server-side --force-conflicts")
	flags.StringVar(&p.options.FieldManager, "field-manager", "", "The field manager that would apply; by default that of kubectl")
	p.format = addFormatFlag(command, jsonFormat)
	return command
}

func (p *planCommand) run(ctx context.Context) error {
	if err := p.complete(); err != nil {
		return err
	}
	applied, err := p.read()
	if err != nil {
		return err
	}
	made, err := forecast.Make(ctx, p.options, applied)
	if err != nil {
		return err
	}
	if p.format.chosen == jsonFormat {
		err = printJSON(p.Out, made)
	} else {
		err = printForecast(p.Out, made)
	}
	switch counts := made.Count(); {
	case err != nil:
		return err
	case counts[forecast.Fail] > 0:
		return exitCode(exitPlanFailed)
	case len(counts) > 0:
		return exitCode(exitChanges)
	}
	return nil
}

func (p *planCommand) complete() (err error) {
	o := &p.options
	switch {
	case len(p.files.Filenames) == 0 && p.files.Kustomize == "":
		return errors.New("name what would be applied, with -f or -k")
	case o.ForceConflicts && !o.ServerSide:
		return errors.New("--force-conflicts only works with --server-side")
	case o.FieldManager != "":
	case o.ServerSide:
		o.FieldManager = "kubectl"
	default:
		o.FieldManager = "kubectl-client-side-apply"
	}
	if p.source != "" {
		o.Source = os.DirFS(p.source)
	}
	o.Modules = p.modules
	o.Imports = remote.Options{Network: local.Host(".", nil).Network, Proxy: http.ProxyFromEnvironment, Credential: remote.DockerCredential}
	if o.Config, err = p.kubeconfig.ToRESTConfig(); err != nil {
		return err
	}
	o.Mapper, err = p.kubeconfig.ToRESTMapper()
	return err
}

// read returns the objects of the files, in their namespaces, by kubectl's rules.
func (p *planCommand) read() ([]*unstructured.Unstructured, error) {
	namespace, isExplicit, err := p.kubeconfig.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return nil, err
	}
	builder := resource.NewBuilder(p.kubeconfig).Unstructured().NamespaceParam(namespace).DefaultNamespace()
	// The builder would read the standard input of the process.
	files := p.files
	files.Filenames = slices.DeleteFunc(slices.Clone(files.Filenames), func(name string) bool { return name == "-" })
	if len(files.Filenames) < len(p.files.Filenames) {
		builder = builder.Stream(transform.NewReader(p.In, unicode.BOMOverride(unicode.UTF8.NewDecoder())), "STDIN")
	}
	found, err := builder.FilenameParam(isExplicit, &files).Flatten().Do().Infos()
	if err != nil && strings.Contains(err.Error(), `"Telo.Application"`) {
		return nil, fmt.Errorf("%w\nThat is a Telo manifest. Make a TeloApplication of it with: telo pack FOLDER | kubectl telo plan -f -", err)
	} else if err != nil {
		return nil, err
	}
	var applied []*unstructured.Unstructured
	for _, info := range found {
		if object, isObject := info.Object.(*unstructured.Unstructured); isObject {
			applied = append(applied, object)
		}
	}
	if len(applied) == 0 {
		return nil, errors.New("the files hold no objects")
	}
	return applied, nil
}

func printForecast(out io.Writer, made *forecast.Forecast) error {
	var text strings.Builder
	if len(made.Applied) > 0 {
		text.WriteString("Applying would:\n")
		writeSteps(&text, made.Applied)
		text.WriteString("\n")
	}
	for _, app := range made.Applications {
		if len(app.Steps) == 0 {
			fmt.Fprintf(&text, "%s/%s would change no object and run nothing.\n", app.Namespace, app.Name)
		} else {
			fmt.Fprintf(&text, "%s/%s would then:\n", app.Namespace, app.Name)
		}
		writeSteps(&text, app.Steps)
		for _, note := range app.Notes {
			fmt.Fprintf(&text, "  %s\n", note)
		}
		text.WriteString("\n")
	}
	_, err := fmt.Fprintln(out, text.String()+summaryOf(made.Count()))
	return err
}

func writeSteps(text *strings.Builder, steps []forecast.Step) {
	for _, step := range steps {
		fmt.Fprintf(text, "  %-7s  %s", step.Verb, step.Subject)
		if step.Resource != "" {
			fmt.Fprintf(text, " (%s)", step.Resource)
		}
		if step.Verb == forecast.Unknown {
			text.WriteString(" cannot be known")
		}
		if step.Reason != "" {
			text.WriteString(": " + step.Reason)
		}
		text.WriteString("\n")
		for line := range strings.Lines(step.Diff) {
			text.WriteString("      " + line)
		}
	}
}

func summaryOf(counts map[forecast.Verb]int) string {
	var parts []string
	for _, verb := range forecast.Verbs {
		switch {
		case counts[verb] == 0:
		case verb == forecast.Unknown:
			parts = append(parts, fmt.Sprintf("%d unknown", counts[verb]))
		default:
			parts = append(parts, fmt.Sprintf("%d to %s", counts[verb], verb))
		}
	}
	if parts == nil {
		return "No changes."
	}
	return "Plan: " + strings.Join(parts, ", ") + "."
}
