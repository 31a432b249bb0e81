package expr

import (
	"strings"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// specialized returns the code of the call. A few functions that are common in the bodies of loops get a
// shortcut for their usual argument. It skips the search for an overload, and hands on a typed result.
func (s *callSite) specialized() code {
	switch s.node.name {
	case "size":
		return s.size()
	case "double":
		return s.double()
	case "startsWith":
		return s.affix(strings.HasPrefix)
	case "endsWith":
		return s.affix(strings.HasSuffix)
	}
	return code{run: s.run}
}

// withoutShortcut is the usual call, for a first argument that has been evaluated.
func withoutShortcut[T any](s *callSite, f *frame, first any) (T, error) {
	f.stack = append(f.stack, first)
	result, err := s.finish(f, 1)
	return as[T](result), err
}

func (s *callSite) size() code {
	operand := &s.args[0]
	size := operand.length
	if size == nil {
		size = func(f *frame) (int64, error) {
			v, err := operand.eval(f)
			if err != nil {
				return 0, err
			}
			if list, isList := v.([]any); isList {
				return int64(len(list)), nil
			}
			if text, isText := v.(string); isText && len(text) <= shortText {
				return lengthOf(text), nil
			}
			return withoutShortcut[int64](s, f, v)
		}
	}
	return code{integer: size, run: func(f *frame) (any, error) { return size(f) }}
}

func (s *callSite) double() code {
	operand := &s.args[0]
	convert := func(f *frame) (float64, error) {
		v, err := operand.eval(f)
		if number, isDouble := v.(float64); isDouble || err != nil {
			return number, err
		}
		return withoutShortcut[float64](s, f, v)
	}
	if integer := operand.integer; integer != nil {
		convert = func(f *frame) (float64, error) {
			number, err := integer(f)
			return float64(number), err
		}
	}
	return code{double: convert, run: func(f *frame) (any, error) {
		number, err := convert(f)
		return value.Double(number), err
	}}
}

func (s *callSite) affix(has func(text, affix string) bool) code {
	operand := &s.args[0]
	affix, isShort := s.args[1].shortText()
	if !isShort {
		return code{run: s.run}
	}
	return boolean(func(f *frame) (bool, error) {
		v, err := operand.eval(f)
		if err != nil {
			return false, err
		}
		if text, isText := v.(string); isText {
			return has(text, affix), nil
		}
		return withoutShortcut[bool](s, f, v)
	})
}
