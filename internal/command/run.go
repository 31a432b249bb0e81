package command

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/telo-operator/telo-operator/internal/kernel/local"
	"github.com/telo-operator/telo-operator/kernel"
)

var errCannotWatch = usageErrorf("--watch takes a manifest on this machine, or its folder")

func newRunCommand(s *session) *cobra.Command {
	var watches bool
	command := &cobra.Command{
		Use: "run PATH [ARG...]", Short: "Run an application",
		Long: `Boot an application, run its targets, and end when nothing, such as a server, holds it.
What follows PATH is the application's command line, so telo's own flags come before it.

` + aboutPaths,
		Example: `  telo run ./app
  telo run --watch ./app
  telo ./app --help    # describes the application's arguments`,
		Args: somePaths, ValidArgsFunction: completeManifests, DisableFlagsInUseLine: true,
	}
	command.RunE = interruptibly(func(ctx context.Context, args []string) error {
		return s.run(ctx, command, args[0], args[1:], watches)
	})
	command.Flags().BoolVarP(&watches, "watch", "w", false, "boot again when a file changes; after a broken edit, the last good revision keeps serving")
	command.Flags().SetInterspersed(false)
	return command
}

func (s *session) run(ctx context.Context, command *cobra.Command, path string, args []string, watches bool) error {
	canWatch := path != "-" && !strings.Contains(path, "://")
	if watches && !canWatch {
		return errCannotWatch
	}
	// Whose the switches after the path are is known only once the application is compiled. Not to write
	// the cache does no harm meanwhile.
	late := lateSwitchesIn(args)
	s.noCacheWrite = s.noCacheWrite || late.noCacheWrite
	with := s.newCompiler()
	applications := s.load(ctx, path, with)
	if root := applications[0].Root; root == nil || !root.OwnsCommandLine() {
		args, s.verbose, watches = late.rest, s.verbose || late.verbose, watches || late.watches
		switch late.question {
		case "--help":
			return command.Help()
		case "--version":
			s.stdout.printf("%s\n", command.Version)
			return nil
		}
		if watches && !canWatch {
			return errCannotWatch
		}
	}
	defer s.reportCache(with.validators)
	// A PATH that does not exist is more likely a slip than a file to wait for.
	if watches && applications[0].given.Bundle != nil {
		s.watch(ctx, path, args, with)
		return nil
	}
	a, err := s.theOne(path, applications, s.verbose)
	if err != nil {
		return err
	}
	report, err := s.boot(ctx, a, with, args)
	if err != nil && !errors.Is(err, kernel.ErrHelpShown) {
		s.stderr.failures(failuresOf(err, report), a)
		return errReported
	}
	return nil
}

// lateSwitches are telo's own switches among the words after the path, up to a `--`. They count for an
// application which does not bind its command line; any other gets all the words.
type lateSwitches struct {
	verbose, noCacheWrite, watches bool
	// question is the last of --help and --version.
	question string
	// rest holds the other words.
	rest []string
}

func lateSwitchesIn(words []string) lateSwitches {
	var late lateSwitches
	for i, word := range words {
		switch word {
		case "--":
			late.rest = append(late.rest, words[i+1:]...)
			return late
		case "--verbose":
			late.verbose = true
		case "--no-cache-write":
			late.noCacheWrite = true
		case "--watch", "-w":
			late.watches = true
		case "--help", "--version":
			late.question = word
		default:
			late.rest = append(late.rest, word)
		}
	}
	return late
}

// boot takes an application through its whole life.
func (s *session) boot(ctx context.Context, a application, with compiler, args []string) (kernel.Report, error) {
	host, err := s.hostFor(a, with, args)
	if err != nil {
		return kernel.Report{}, err
	}
	app, err := s.runtime.New(a.Program, host)
	if err != nil {
		return kernel.Report{}, err
	}
	return app.Run(ctx)
}

// hostFor gives an application this machine, and the process's own streams.
func (s *session) hostFor(a application, with compiler, args []string) (kernel.Host, error) {
	env, err := s.environment(a)
	if err != nil {
		return kernel.Host{}, err
	}
	host := local.Host(s.workDir, env)
	host.Validators, host.Fetcher, host.Args = with.validators, with.fetcher, args
	host.Stdin, host.Stdout, host.Stderr, host.Terminal = os.Stdin, os.Stdout, os.Stderr, s.stdout.colours
	host.Browse = s.browse()
	if a.object != nil {
		host.Disk = objectDisk{Disk: host.Disk, bundle: a.object.Entry.Bundle, workDir: s.workDir}
	}
	if a.object != nil && len(args) == 0 {
		host.Args, err = argumentsOf(a.object)
	}
	return host, err
}
