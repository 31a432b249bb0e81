package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"github.com/telo-operator/telo-operator/internal/version"
)

const usage = `Run, check, pack and publish Telo manifests.

Usage:
  telo [run] [FLAG...] PATH [ARG...]    run an application
  telo check PATH... [-o json]          report every problem, and run nothing
  telo pack PATH [FLAG...] [-- ARG...]  print the TeloApplication for a cluster
  telo needs report PATH [-o json]      list what the environment must fulfil
  telo publish PATH oci://HOST/NAME     push a library, and print its pinned import
  telo runner FLAG...                   run a namespace's applications for the manager

PATH is a manifest, a folder that holds telo.yaml, an https:// or oci:// reference,
a file that holds a TeloApplication, or - for standard input.

Flags:
  -o, --output FORMAT   text or json, for check, pack and needs
      --strict          fail on warnings too, for check
      --name NAME       the object's name, for pack; by default from metadata.name
  -n, --namespace NAME  the object's namespace, for pack
      --force           replace a version that exists, for publish
      --no-cache-write  read the cache in $TELO_CACHE_DIR, and never write it
      --no-input        open no browser, even on a terminal
      --verbose         show warnings before a run, and what the cache did
      --version         print the version
  -h, --help            print this help
`

// options are the command line.
type options struct {
	verb  func(*command, context.Context) error
	paths []string
	// args belong to the application.
	args []string

	verbose, noCacheWrite bool
	noInput               bool
	strict, force         bool
	output                string
	name, namespace       string
}

func parseOptions(args []string) (options, error) {
	var o options
	flags := pflag.NewFlagSet("telo", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&o.verbose, "verbose", false, "")
	flags.BoolVar(&o.noCacheWrite, "no-cache-write", false, "")
	flags.BoolVar(&o.noInput, "no-input", false, "")
	flags.StringVarP(&o.output, "output", "o", "text", "")
	wantsHelp, wantsVersion := flags.BoolP("help", "h", false, ""), flags.Bool("version", false, "")

	flags.SetInterspersed(false)
	err := flags.Parse(args)
	if err == nil {
		err = o.parseVerb(flags)
	}
	switch {
	case *wantsHelp:
		o.verb = printing(usage)
	case *wantsVersion:
		o.verb = printing(version.String() + "\n")
	case err != nil:
		return o, err
	case len(o.paths) == 0:
		return o, errors.New("name a manifest or its folder")
	case o.output != "text" && o.output != "json":
		return o, fmt.Errorf("--output is text or json, not '%s'", o.output)
	}
	return o, nil
}

func (o *options) parseVerb(flags *pflag.FlagSet) error {
	switch rest := flags.Args(); flags.Arg(0) {
	case "help":
		return flags.Set("help", "true")
	case "version":
		return flags.Set("version", "true")
	case "check":
		o.verb = (*command).check
		flags.BoolVar(&o.strict, "strict", false, "")
		return o.parsePaths(flags, rest[1:])
	case "pack":
		o.verb = (*command).pack
		flags.StringVar(&o.name, "name", "", "")
		flags.StringVarP(&o.namespace, "namespace", "n", "", "")
		err := o.parsePaths(flags, rest[1:])
		if dash := flags.ArgsLenAtDash(); dash > 0 {
			o.paths, o.args = o.paths[:dash], o.paths[dash:]
		}
		return err
	case "needs":
		o.verb = (*command).reportNeeds
		if flags.Arg(1) != "report" {
			return errors.New("write: telo needs report PATH")
		}
		return o.parsePaths(flags, rest[2:])
	case "publish":
		o.verb = (*command).publish
		flags.BoolVar(&o.force, "force", false, "")
		return o.parsePaths(flags, rest[1:])
	case "run":
		if err := flags.Parse(rest[1:]); err != nil {
			return err
		}
	}
	o.verb = (*command).run
	if flags.NArg() == 0 {
		return nil
	}
	o.paths, o.args = []string{flags.Arg(0)}, flags.Args()[1:]
	return nil
}

func (o *options) parsePaths(flags *pflag.FlagSet, args []string) error {
	flags.SetInterspersed(true)
	err := flags.Parse(args)
	o.paths = flags.Args()
	return err
}

// ownSwitches takes telo's own switches out of the words after the path, up to a `--`. That is for an
// application which does not bind its command line; any other gets all the words.
func (o *options) ownSwitches() {
	words := o.args
	o.args = nil
	for i, word := range words {
		switch word {
		case "--":
			o.args = append(o.args, words[i+1:]...)
			return
		case "--verbose":
			o.verbose = true
		case "--no-cache-write":
			o.noCacheWrite = true
		case "--help":
			o.verb = printing(usage)
		case "--version":
			o.verb = printing(version.String() + "\n")
		default:
			o.args = append(o.args, word)
		}
	}
}

func printing(text string) func(*command, context.Context) error {
	return func(c *command, _ context.Context) error {
		_, err := io.WriteString(c.stdout.out, text)
		return err
	}
}
