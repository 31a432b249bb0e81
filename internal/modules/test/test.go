// Package test runs other manifests as tests.
package test

import (
	_ "embed"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/glob"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

//go:embed telo.yaml
var definitions string

// Module is the module "test".
var Module = kernel.Module{
	Name:        "test",
	Versions:    "<0.15.0",
	Manifest:    definitions,
	Controllers: map[string]kernel.Controller{"Suite": kernel.Configured(newSuite)},
}

// Selection is the part of a suite's configuration that chooses its tests.
type Selection struct {
	Include, Exclude *[]string
	Filter           string
}

// Find returns the sorted paths of the tests, relative to the folder of a manifest.
func (s Selection) Find(beside manifest.Source) ([]string, error) {
	include, exclude := []string{"**/tests/*.yaml"}, []string{"**/__fixtures__/**"}
	if s.Include != nil {
		include = *s.Include
	}
	if s.Exclude != nil {
		exclude = *s.Exclude
	}
	files, err := fs.Sub(beside.Bundle.Files, path.Dir(beside.Path))
	if err != nil {
		return nil, err
	}
	found, err := glob.Select(files, include)
	excluded := glob.Compile(exclude...)
	return slices.DeleteFunc(found, func(name string) bool { return excluded.Match(name) || !strings.Contains(name, s.Filter) }), err
}

// filterIn returns the value of --filter or -f, or else the first argument that is no flag.
func filterIn(args []string) (filter string) {
	for i, arg := range args {
		if given, found := strings.CutPrefix(arg, "--filter="); found {
			return given
		}
		if (arg == "--filter" || arg == "-f") && i+1 < len(args) {
			return args[i+1]
		}
		if filter == "" && !strings.HasPrefix(arg, "-") {
			filter = arg
		}
	}
	return filter
}
