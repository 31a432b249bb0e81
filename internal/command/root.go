package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/telo-operator/telo-operator/internal/runner/host"
	"github.com/telo-operator/telo-operator/internal/version"
)

const aboutPaths = `A PATH is a manifest, a folder that holds telo.yaml, an https:// or oci:// reference,
a file that holds a TeloApplication, or - for standard input.`

// globalFlags are those that every verb takes, before or after its name.
type globalFlags struct {
	verbose, noCacheWrite, noInput bool
	output                         format
}

// format is the value of --output.
type format string

const textFormat, jsonFormat format = "text", "json"

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "string" }

func (f *format) Set(chosen string) error {
	if format(chosen) != textFormat && format(chosen) != jsonFormat {
		return errors.New("it is text or json")
	}
	*f = format(chosen)
	return nil
}

// usageError is a mistake in the command line.
type usageError struct{ error }

func usageErrorf(message string, args ...any) error { return usageError{fmt.Errorf(message, args...)} }

func (s *session) execute(args []string) error {
	root := newRootCommand(s)
	for _, verb := range root.Commands() {
		s.verbs = append(s.verbs, verb.Name())
	}
	root.SetArgs(withVerb(root, args))
	ran, err := root.ExecuteC()
	if _, isUsage := errors.AsType[usageError](err); isUsage {
		return fmt.Errorf("%w\nSee '%s --help'", err, ran.CommandPath())
	}
	return err
}

func newRootCommand(s *session) *cobra.Command {
	run := newRunCommand(s)
	root := &cobra.Command{
		Use:  "telo PATH [ARG...]",
		Long: "Write, run and ship Telo applications. Without a command, telo runs PATH.\n\n" + aboutPaths,
		Args: somePaths, RunE: run.RunE, ValidArgsFunction: completePathForVerb,
		SilenceUsage: true, SilenceErrors: true, DisableFlagsInUseLine: true,
	}
	root.AddCommand(
		newInitCommand(s),
		run,
		newTestCommand(s),
		newCheckCommand(s),
		newCELCommand(s),
		newLSPCommand(s),
		newNeedsCommand(s),
		newPackCommand(s),
		newPublishCommand(s),
		newRunnerCommand(s),
		newVersionCommand(s),
	)
	refuseUnknownHelpTopics(root)
	root.Flags().AddFlagSet(run.Flags())
	root.Flags().SetInterspersed(false)
	s.bindGlobalFlags(root)
	// Cobra answers --version only in a command that has a version of its own.
	setVersion(root, version.String())
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		if command.Flags().Changed("help") {
			return pflag.ErrHelp
		}
		return usageError{err}
	})
	return root
}

func (s *session) bindGlobalFlags(root *cobra.Command) {
	s.output = textFormat
	flags := root.PersistentFlags()
	flags.VarP(&s.output, "output", "o", "the `FORMAT` of what a command reports: text or json")
	flags.BoolVar(&s.verbose, "verbose", false, "show warnings before a run, and what the cache did")
	flags.BoolVar(&s.noCacheWrite, "no-cache-write", false, "read the cache in $TELO_CACHE_DIR, and never write it")
	flags.BoolVar(&s.noInput, "no-input", false, "open no browser, even on a terminal")
	flags.Bool("version", false, "print the version")
	flags.BoolP("help", "h", false, "print this help")
	formats := cobra.FixedCompletions([]string{string(textFormat), string(jsonFormat)}, cobra.ShellCompDirectiveNoFileComp)
	_ = root.RegisterFlagCompletionFunc("output", formats) // It fails only for a flag that does not exist.
}

// refuseUnknownHelpTopics is needed because the root takes any word as a PATH, so cobra would answer
// `telo help tset` with the root's help.
func refuseUnknownHelpTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"}) // It has just been added.
	help.Args = func(_ *cobra.Command, words []string) error {
		if topic, _, _ := root.Find(words); topic == root && len(words) > 0 {
			return fmt.Errorf("there is no command '%s'\nSee 'telo --help'", printable(words[0]))
		}
		return nil
	}
}

func setVersion(command *cobra.Command, version string) {
	command.Version = version
	for _, below := range command.Commands() {
		setVersion(below, version)
	}
}

// withVerb adds the `run` that `telo PATH` leaves out. Left to itself, cobra would pass over the
// PATH `-`, and take an argument of the application for the verb.
func withVerb(root *cobra.Command, args []string) []string {
	verbs := []string{"completion", cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd}
	for _, verb := range root.Commands() {
		verbs = append(verbs, verb.Name())
	}
	err := root.ParseFlags(args)
	switch words := root.Flags().Args(); {
	case err != nil || len(words) == 0:
		return append([]string{}, args...) // With nil, cobra would read those of the process.
	case !slices.Contains(verbs, words[0]):
		return append([]string{"run"}, args...)
	case root.ArgsLenAtDash() == 0:
		// Cobra looks for no verb after a `--`.
		return slices.Concat(args[:len(args)-len(words)-1], words)
	}
	return args
}

func somePaths(_ *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		return usageErrorf("name a manifest or its folder")
	}
	return nil
}

func completeManifests(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return []string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt
}

// completePathForVerb offers files in a verb's place only once the word can be no verb, since a shell
// shows either words or files.
func completePathForVerb(root *cobra.Command, args []string, word string) ([]string, cobra.ShellCompDirective) {
	startsVerb := func(verb *cobra.Command) bool { return strings.HasPrefix(verb.Name(), word) }
	switch {
	case len(args) > 0:
		return nil, cobra.ShellCompDirectiveDefault
	case slices.ContainsFunc(root.Commands(), startsVerb):
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return completeManifests(root, args, word)
}

// newRunnerCommand leaves the flags and the signals to the runner.
func newRunnerCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use: "runner FLAG...", Short: "Run a namespace's applications for the manager",
		Long:               "This is the process of a runner. The manager starts it, and its flags are not for users.",
		DisableFlagParsing: true, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) error { return host.Main(args, s.modules) },
	}
}

func newVersionCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", ValidArgsFunction: cobra.NoFileCompletions,
		Run: func(command *cobra.Command, _ []string) { s.stdout.printf("%s\n", command.Version) },
	}
}
