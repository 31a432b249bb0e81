// Package re2 compiles the patterns of manifests on Go's engine, within limits.
//
// Go writes counted repetitions out, so the eleven bytes of [a-z]{1000} compile to forty thousand. A
// pattern is therefore measured before it is compiled, and its program is held weakly: one that is not
// in use is collected as garbage, and compiled again when it is next needed.
package re2

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"sync/atomic"
	"weak"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	maxSourceBytes  = 32 << 10
	maxProgramBytes = 16 << 20
	// Merely to parse a wide class takes kilobytes, and a millisecond if case is ignored.
	maxWideClasses = 256

	// About what compiling takes for an instruction, and a match for each group at each instruction.
	instructionBytes = 128
	groupBytes       = 32
	// A program with fewer instructions than maxOnePass may get a copy of its class in each.
	maxOnePass     = 1000
	classRuneBytes = 8
)

// wideClass finds Unicode properties, and ranges that end beyond ASCII.
var wideClass = lazy.Regexp(`\\[pP]|-(\\x\{|[^\x00-\x7f])`)

// Pattern is a valid pattern. It is safe for concurrent use.
type Pattern struct {
	// Instructions is about the size of the program, and so the most steps that one character takes.
	Instructions int
	// Bytes is about the memory that compiling and matching take.
	Bytes int64

	source  string
	program atomic.Pointer[weak.Pointer[regexp.Regexp]]
}

// Parse checks and measures a pattern. Its errors do not quote it, since it may be a secret.
func Parse(source string) (*Pattern, error) {
	if len(source) > maxSourceBytes || len(wideClass().FindAllStringIndex(source, maxWideClasses+1)) > maxWideClasses {
		return nil, fault.Limit("a pattern may take %d KiB, and have %d classes that reach beyond ASCII", maxSourceBytes>>10, maxWideClasses)
	}
	tooLarge := fault.Limit("a pattern may take %d MiB with its repetitions written out", maxProgramBytes>>20)
	tree, err := syntax.Parse(source, syntax.Perl)
	if invalid, explained := errors.AsType[*syntax.Error](err); explained && invalid.Code != syntax.ErrLarge {
		return nil, fmt.Errorf("invalid RE2 pattern: %s", invalid.Code)
	}
	if err != nil {
		return nil, tooLarge
	}
	instructions, classRunes := measure(tree)
	bytes := int64(instructions) * int64(instructionBytes+groupBytes*tree.MaxCap())
	if instructions < 2*maxOnePass {
		bytes += int64(classRunes) * classRuneBytes
	}
	if bytes > maxProgramBytes {
		return nil, tooLarge
	}
	return &Pattern{Instructions: instructions, Bytes: bytes, source: source}, nil
}

func measure(tree *syntax.Regexp) (instructions, classRunes int) {
	instructions = 1
	if tree.Op == syntax.OpLiteral {
		instructions = len(tree.Rune)
	} else {
		classRunes = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		subInstructions, subRunes := measure(sub)
		instructions, classRunes = instructions+subInstructions, classRunes+subRunes
	}
	times := max(1, tree.Min, tree.Max)
	return instructions * times, classRunes * times
}

// Program returns the compiled pattern, which the caller should not keep.
func (p *Pattern) Program() *regexp.Regexp {
	if held := p.program.Load(); held != nil {
		if program := held.Value(); program != nil {
			return program
		}
	}
	// Only parsing can fail, and that has succeeded.
	program := regexp.MustCompile(p.source)
	p.program.Store(new(weak.Make(program)))
	return program
}
