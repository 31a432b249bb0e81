// Package testrun finds and runs the tests of `telo test`, and reports on them.
//
// A test is an application that passes by ending without an error. Each runs as a `telo run` of its own,
// so it behaves as it does when it is run by hand, and one that hangs or crashes takes no other with it.
package testrun

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/telo-operator/telo-operator/internal/kernel/glob"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

const testsFolder = "tests"

// Find returns the tests that paths name, each once. A file is a test. A folder has those of its
// manifests that lie under a folder named tests.
func Find(paths []string) ([]string, error) {
	var tests []string
	seen := map[string]bool{}
	for _, given := range paths {
		found, err := testsAt(given)
		if err != nil {
			return nil, err
		}
		for _, test := range found {
			absolute, err := filepath.Abs(test)
			if err != nil {
				return nil, err
			}
			if !seen[absolute] {
				seen[absolute], tests = true, append(tests, test)
			}
		}
	}
	return tests, nil
}

func testsAt(given string) ([]string, error) {
	info, err := os.Stat(given)
	switch {
	case os.IsNotExist(err):
		return nil, fmt.Errorf("%s: no such file or folder", given)
	case err != nil:
		return nil, err
	case !info.IsDir():
		return []string{filepath.Clean(given)}, nil
	}
	absolute, err := filepath.Abs(given)
	if err != nil {
		return nil, err
	}
	files, err := glob.Select(os.DirFS(given), []string{"*.yaml", "*.yml", "!__fixtures__/", "!.*/", "!.*"})
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", given, err)
	}
	var tests []string
	for _, file := range files {
		if isTest(filepath.Join(absolute, file)) {
			tests = append(tests, filepath.Join(given, file))
		}
	}
	return tests, nil
}

// isTest takes a file that cannot be read for a test, so that a broken test fails rather than vanishes.
func isTest(file string) bool {
	folder := filepath.Dir(file)
	if !isAmongTests(folder) {
		return false
	}
	kinds, err := kindsIn(file)
	switch {
	case err != nil || slices.Contains(kinds, "Telo.Application"):
		return true
	case slices.Contains(kinds, "Telo.Library"):
		return false
	}
	// Data belongs in a subfolder. Beside the tests, this is more likely one with a misspelt kind.
	return filepath.Base(folder) == testsFolder
}

// isAmongTests reports whether a folder is named tests, or lies in one and in no module of its own.
func isAmongTests(folder string) bool {
	for ; filepath.Base(folder) != testsFolder; folder = filepath.Dir(folder) {
		_, err := os.Stat(filepath.Join(folder, manifest.DefaultFile))
		if err == nil || filepath.Dir(folder) == folder {
			return false
		}
	}
	return true
}

func kindsIn(file string) ([]string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	documents, err := new(manifest.Parser).Parse(file, data)
	kinds := make([]string, len(documents))
	for i, document := range documents {
		kinds[i] = document.Get("kind").Text()
	}
	return kinds, err
}
