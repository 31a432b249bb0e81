// Package glob selects files by the patterns of manifests, which are a subset of .gitignore's.
//
// A pattern without a slash before its end matches at any depth, one that ends in a slash matches
// all that is in a folder, and one that starts with ! takes back what earlier ones matched. Only *,
// ** and ? are special.
package glob

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
)

type pattern struct {
	expression *regexp.Regexp
	negated    bool
	// prefix is what every match starts with.
	prefix string
}

// Patterns is an ordered list, in which the last that matches a path decides.
type Patterns []pattern

var wildcard = lazy.Regexp(`\*\*/|\*\*|\*|\?|[^*?]+`)

// Compile prepares patterns. Any text is one.
func Compile(written ...string) Patterns {
	patterns := make(Patterns, len(written))
	for i, text := range written {
		text, negated := strings.CutPrefix(strings.ToValidUTF8(strings.ReplaceAll(text, `\`, "/"), "?"), "!")
		text = strings.TrimPrefix(text, "./")
		if !strings.Contains(strings.TrimSuffix(text, "/"), "/") {
			text = "**/" + text
		}
		if text = strings.TrimPrefix(text, "/"); strings.HasSuffix(text, "/") {
			text += "**"
		}
		patterns[i] = pattern{
			expression: regexp.MustCompile("(?s)^" + wildcard().ReplaceAllStringFunc(text, translate) + "$"),
			negated:    negated,
			prefix:     text[:strings.IndexAny(text+"*", "*?")],
		}
	}
	return patterns
}

func translate(token string) string {
	switch token {
	case "**/":
		return "(?:.*/)?"
	case "**":
		return ".*"
	case "*":
		return "[^/]*"
	case "?":
		return "[^/]"
	}
	return regexp.QuoteMeta(token)
}

// Match reports whether the patterns select a relative path.
func (ps Patterns) Match(path string) bool {
	for _, p := range slices.Backward(ps) {
		if p.expression.MatchString(path) {
			return !p.negated
		}
	}
	return false
}

// Select returns the sorted paths of the files that match. It follows no link to a folder, and never
// looks in node_modules, .git or .telo.
func (ps Patterns) Select(files fs.FS) ([]string, error) {
	var selected []string
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && (isHidden(entry.Name()) || !ps.reach(path+"/")):
			return fs.SkipDir
		case !entry.IsDir() && ps.Match(path):
			if info, err := fs.Stat(files, path); err == nil && info.Mode().IsRegular() {
				selected = append(selected, path)
			}
		}
		return nil
	})
	slices.Sort(selected)
	return selected, err
}

func isHidden(folder string) bool {
	return folder == "node_modules" || folder == ".git" || folder == ".telo"
}

// reach reports whether anything in a folder could match.
func (ps Patterns) reach(folder string) bool {
	return slices.ContainsFunc(ps, func(p pattern) bool {
		return !p.negated && (strings.HasPrefix(folder, p.prefix) || strings.HasPrefix(p.prefix, folder))
	})
}

// Select returns the sorted paths of the files that patterns match.
func Select(files fs.FS, patterns []string) ([]string, error) {
	return Compile(patterns...).Select(files)
}
