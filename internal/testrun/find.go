// Package testrun finds and runs the tests of `telo test`, and reports on them.
//
// A test is an application that passes by ending without an error. Each runs as a `telo run` of its own,
// so it behaves as it does when it is run by hand, and one that hangs or crashes takes no other with it.
package testrun

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/telo-operator/telo-operator/internal/kernel/glob"
)

// Find returns the tests that paths name, each once. A file is a test. A folder has those of every
// folder named tests in it, itself included.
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
	patterns := []string{"**/tests/*.yaml", "**/tests/*.yml"}
	if filepath.Base(absolute) == "tests" {
		patterns = append(patterns, "/*.yaml", "/*.yml")
	}
	tests, err := glob.Select(os.DirFS(given), append(patterns, "!__fixtures__/", "!.*/", "!.*"))
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", given, err)
	}
	for i, test := range tests {
		tests[i] = filepath.Join(given, test)
	}
	return tests, nil
}
