package command

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/spf13/cobra"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// packOptions say what the TeloApplication holds beside the files.
type packOptions struct {
	name, namespace string
	args            []string
}

func newPackCommand(s *session) *cobra.Command {
	var o packOptions
	command := &cobra.Command{
		Use: "pack PATH [-- ARG...]", Short: "Print the TeloApplication for a cluster",
		Long: `Check an application, and print a TeloApplication that holds all its files. The arguments after -- become spec.args.
No value of the environment is packed, nor any .env file.`,
		Example: "  telo pack ./app -n team | kubectl apply -f -",
		Args:    somePaths, ValidArgsFunction: completeManifests,
	}
	command.RunE = interruptibly(func(ctx context.Context, paths []string) error {
		if dash := command.ArgsLenAtDash(); dash > 0 {
			paths, o.args = paths[:dash], paths[dash:]
		}
		if len(paths) > 1 {
			return errors.New("pack takes one PATH")
		}
		return s.pack(ctx, paths[0], o)
	})
	command.Flags().StringVar(&o.name, "name", "", "the object's `NAME`; by default from metadata.name")
	command.Flags().StringVarP(&o.namespace, "namespace", "n", "", "the object's `NAMESPACE`")
	return command
}

func (s *session) pack(ctx context.Context, given string, o packOptions) error {
	with := s.newCompiler()
	a, err := s.loadOne(ctx, given, with, true)
	switch {
	case err != nil:
		return err
	case a.object != nil || !a.given.Bundle.Rooted:
		return errors.New("pack takes a manifest on this machine, or its folder")
	case !a.Root.IsApplication:
		return fmt.Errorf("%s is a Telo.Library; pack the application that imports it", a.given)
	}
	if err := kernel.CheckArguments(a.Root, o.args); err != nil {
		return err
	}
	name, err := o.objectName(a.Root)
	if err != nil {
		return err
	}
	reached, err := s.reach(ctx, a.Program, with)
	if err != nil {
		return err
	}
	entry, files, err := s.bundle(ctx, a.given, reached, with)
	if err != nil {
		return err
	}
	packed := newPackedObject(name, o.namespace, entry, files)
	packed.Spec.Args = o.args
	needsServerSide, err := packed.checkSize(files, with.fetcher.Snapshot())
	if err != nil {
		return err
	}
	if err := packed.write(s.stdout.out, string(s.output)); err != nil {
		return err
	}
	if needsServerSide {
		s.stderr.printf("The object is too large for a client-side apply: use kubectl apply --server-side.\n")
	}
	s.reportNeededVariables(a.Program)
	return nil
}

var (
	serviceName   = lazy.Regexp(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)
	namespaceName = lazy.Regexp(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)
	wordOfName    = lazy.Regexp(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])|[^A-Za-z0-9]+`)
)

func (o packOptions) objectName(root *program.Module) (string, error) {
	name := o.name
	if name == "" {
		name = strings.Trim(strings.ToLower(wordOfName().ReplaceAllString(root.Name, "$1$3-$2$4")), "-")
	}
	if !serviceName().MatchString(name) {
		return "", fmt.Errorf("'%s' cannot name a Service; give --name at most 63 lower-case letters, digits and hyphens, starting with a letter", name)
	}
	if o.namespace != "" && !namespaceName().MatchString(o.namespace) {
		return "", fmt.Errorf("'%s' cannot name a namespace", o.namespace)
	}
	return name, nil
}

// bundle puts the files under the deepest folder from which they compile as they will in the cluster,
// and returns the entry's path among them.
func (s *session) bundle(ctx context.Context, given manifest.Source, reached map[string][]byte, with compiler) (string, fstest.MapFS, error) {
	for root := path.Dir(given.Path); ; root = path.Dir(root) {
		prefix := strings.TrimPrefix(root+"/", "./")
		files := fstest.MapFS{}
		for name, data := range reached {
			if relative, inside := strings.CutPrefix(name, prefix); inside {
				files[relative] = &fstest.MapFile{Data: data}
			}
		}
		if len(files) < len(reached) {
			continue
		}
		entry := strings.TrimPrefix(given.Path, prefix)
		source := manifest.Source{Bundle: &manifest.Bundle{Files: files, WorkDir: path.Dir(entry)}, Path: entry}
		found := findingsOf(application{Program: s.runtime.Compile(ctx, source, with.host())})
		if found.OK {
			return entry, files, nil
		}
		if root == "." {
			s.stderr.findings(found)
			return "", nil, errors.New("the manifests would not compile in a cluster, where only relative paths reach their files")
		}
	}
}

func (s *session) reportNeededVariables(compiled *program.Program) {
	root := compiled.Root
	var needed []string
	for _, input := range slices.Concat(root.Variables, root.Ports, root.Secrets) {
		switch {
		case input.HasDefault:
		case compiled.MayLack(input.String()):
			needed = append(needed, input.Env+" (in some configurations)")
		case input.Section == "secrets":
			needed = append(needed, input.Env+" (a secret)")
		case input.Arg != nil:
			needed = append(needed, input.Env+" (or its argument, in spec.args)")
		default:
			needed = append(needed, input.Env)
		}
	}
	for _, need := range compiled.OpenNeeds() {
		switch other := kernel.HostVariable(need.Kind); {
		case need.Given.Optional:
		case compiled.MayLack("needs."+need.Path) && other == "":
			needed = append(needed, fmt.Sprintf("%s (the need '%s', in some configurations)", need.Variables(), need.Path))
		case need.Kind.ID == program.DurableDirectory:
			s.stderr.printf("The need '%s' takes a volume of %s: set volumeClaimName in the TeloRunner or in spec.dedicated.\n",
				printable(need.Path), need.Given.Need.Parameters.Text("size"))
		case other != "":
			needed = append(needed, fmt.Sprintf("%s, or %s (the need '%s')", need.Variables(), other, need.Path))
		default:
			needed = append(needed, fmt.Sprintf("%s (the need '%s')", need.Variables(), need.Path))
		}
	}
	if needed != nil {
		s.stderr.printf("The application needs these in spec.env or spec.envFrom:\n  %s\n", printable(strings.Join(needed, "\n  ")))
	}
}
