// Package ecma matches ECMAScript regular expressions within a time limit.
//
// Most patterns run on Go's linear-time engine. Those that need more (lookaround, backreferences,
// Unicode properties, the i and m flags) run on regexp2, whose deadlines come from one clock
// goroutine for the whole process. It ends by itself about two seconds after the last such match.
package ecma

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"time"
	"weak"

	"github.com/dlclark/regexp2/v2"
	"github.com/dlclark/regexp2/v2/syntax"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// TimeLimit is how long one match may take.
const TimeLimit = time.Second

const (
	// MaxPatternBytes and maxGroups are there because compiling takes more than linear time in both.
	MaxPatternBytes = 16 << 10
	maxGroups       = 256
	// maxBacktracking bounds the memory of one match, in machine words.
	maxBacktracking = 4 << 20
)

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	source, flags string
	// held is weak, because engines can take thousands of times the size of their source and a program can
	// have thousands of patterns. Those that are not in use are collected, and compiled again on demand.
	held atomic.Pointer[weak.Pointer[engines]]
}

type engines struct {
	backtracking *regexp2.Regexp
	// linear, if there is one, matches the same texts, and serves those up to linearBytes long.
	linear      *regexp.Regexp
	linearBytes int
}

// Compile reads a pattern as JavaScript's new RegExp(pattern, flags) does, except that text is
// always matched by code point and that the v flag means no more than u.
func Compile(pattern, flags string) (*Regexp, error) {
	if len(pattern) > MaxPatternBytes || strings.Count(pattern, "(") > maxGroups {
		return nil, fault.Limit("a pattern may take %d KiB and have %d opening parentheses", MaxPatternBytes>>10, maxGroups)
	}
	compiled := &Regexp{source: pattern, flags: flags}
	if _, err := compiled.engines(); err != nil {
		return nil, err
	}
	return compiled, nil
}

func (r *Regexp) engines() (*engines, error) {
	if held := r.held.Load(); held != nil {
		if compiled := held.Value(); compiled != nil {
			return compiled, nil
		}
	}
	compiled, err := compileEngines(r.source, r.flags)
	r.held.Store(new(weak.Make(compiled)))
	return compiled, err
}

func compileEngines(pattern, flags string) (*engines, error) {
	options, err := parseFlags(flags)
	if err != nil {
		return nil, err
	}
	limit := regexp2.OptionMaxBacktrackingStackSize(maxBacktracking)
	backtracking, err := regexp2.Compile(pattern, options, limit)
	if err == nil && strings.Contains(flags, "y") {
		backtracking, err = regexp2.Compile(`(?<![\s\S])(?:`+pattern+`)`, options, limit)
	}
	if err != nil {
		return nil, errInvalid(err)
	}
	backtracking.MatchTimeout = TimeLimit
	compiled := &engines{backtracking: backtracking}
	if !strings.ContainsAny(flags, "imsy") {
		compiled.linear, compiled.linearBytes = compileLinear(pattern)
	}
	return compiled, nil
}

// errInvalid leaves out the pattern and the parts of it that regexp2 quotes, since it may be a secret.
func errInvalid(err error) error {
	invalid, explained := errors.AsType[*syntax.Error](err)
	if !explained {
		return errors.New("invalid regular expression")
	}
	return fmt.Errorf("invalid regular expression: %s", placeholder().ReplaceAllString(string(invalid.Code), "…"))
}

var placeholder = lazy.Regexp(`%[a-z]`)

func parseFlags(flags string) (regexp2.RegexOptions, error) {
	options := regexp2.ECMAScript
	for i, flag := range flags {
		if !strings.ContainsRune("dgimsuvy", flag) || strings.ContainsRune(flags[:i], flag) {
			return 0, errors.New("invalid regular expression flags: each of d, g, i, m, s, u, v and y may be given once")
		}
		switch flag {
		case 'i':
			options |= regexp2.IgnoreCase
		case 'm':
			options |= regexp2.Multiline
		case 's':
			options |= regexp2.Singleline
		case 'u', 'v':
			options |= regexp2.Unicode
		}
	}
	return options, nil
}

// MatchString reports whether s holds a match. Its only error is a fault.Limit, which never quotes s.
func (r *Regexp) MatchString(s string) (bool, error) {
	compiled, err := r.engines()
	if err != nil {
		return false, err
	}
	if compiled.linear != nil && len(s) <= compiled.linearBytes {
		return compiled.linear.MatchString(s), nil
	}
	matched, err := compiled.backtracking.MatchString(s)
	if err != nil {
		return false, fault.Limit("matching a pattern may take %s and %d steps of backtracking", TimeLimit, maxBacktracking)
	}
	return matched, nil
}

// String returns the pattern.
func (r *Regexp) String() string { return r.source }
