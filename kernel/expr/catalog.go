package expr

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"weak"
)

// implementation gets arguments of the kinds that its signature names, the receiver first. It must
// not keep the slice.
type implementation func(f *frame, args []any) (any, error)

// overload is one signature of a function.
type overload struct {
	// signature reads like "string.split(string, int?): list<string>".
	signature string
	run       implementation
	// perSite is set in place of run for a function that caches something, such as a compiled pattern. It
	// makes a separate implementation for each call site.
	perSite func() implementation
	// varies is set if the same arguments can give another result.
	varies bool
	// meters is set if the function charges for its own work. Any other is charged for the sizes of
	// its arguments and its result.
	meters bool
	// cuts is set if the result is a part of the first argument, or a list of such parts. See
	// frame.unshare.
	cuts bool
	// probe holds harmless arguments. If it is set, Check runs the function on a call's literal arguments,
	// with these for the others, and so finds a bad pattern or time zone before anything runs.
	probe []any
	// with and without name what a dialect must have, and must lack, for the overload to exist.
	with, without Dialect

	// The remaining fields are parsed from signature.
	name     string
	method   bool
	params   []kind
	required int
	result   kind
	items    kind
}

// catalog returns the overloads of each name. It is built on first use, to keep start-up short.
var catalog = sync.OnceValue(func() map[string][]*overload {
	all := slices.Concat(conversionFunctions(), textFunctions(), patternFunctions(), collectionFunctions(),
		mathFunctions(), encodingFunctions(), timeFunctions(), calendarFunctions(), formatFunctions(), uuidFunctions(), stepFunctions())
	byName := make(map[string][]*overload, len(all))
	for i := range all {
		o := &all[i]
		o.readSignature()
		byName[o.name] = append(byName[o.name], o)
	}
	return byName
})

func (o *overload) readSignature() {
	head, rest, _ := strings.Cut(o.signature, "(")
	params, result, _ := strings.Cut(rest, "): ")
	o.name = head
	if receiver, name, found := strings.Cut(head, "."); found && name != "of" && name != "none" {
		o.name, o.method, params = name, true, receiver+", "+params
	}
	for param := range strings.FieldsFuncSeq(params, func(r rune) bool { return r == ',' || r == ' ' }) {
		name, mayBeLeftOut := strings.CutSuffix(param, "?")
		o.params = append(o.params, kindNamed(name))
		if !mayBeLeftOut {
			o.required++
		}
	}
	result, items, _ := strings.Cut(strings.TrimSuffix(result, ">"), "<")
	o.result, o.items = kindNamed(result), kindNamed(items)
}

// kindNamed reads a name such as "int" or "string|bytes". Any other is dyn.
func kindNamed(names string) (k kind) {
	for name := range strings.SplitSeq(names, "|") {
		i := slices.Index(kindNames[:], name)
		if i < 0 {
			return kindDyn
		}
		k |= 1 << i
	}
	return k
}

// candidates returns the overloads that have the name, form and arity of a call.
func candidates(call *node) []*overload {
	var found []*overload
	for _, o := range catalog()[call.name] {
		if o.existsIn(call.dialect) && o.method == call.method && o.required <= len(call.args) && len(call.args) <= len(o.params) {
			found = append(found, o)
		}
	}
	return found
}

func (o *overload) existsIn(dialect Dialect) bool {
	return o.with&^dialect == 0 && o.without&dialect == 0
}

// as returns an argument whose kind is already known, or the zero value for one that was left out.
func as[T any](v any) T {
	typed, _ := v.(T)
	return typed
}

// optionalArg returns an argument that may be left out.
func optionalArg[T any](args []any, i int, fallback T) T {
	if i < len(args) {
		return as[T](args[i])
	}
	return fallback
}

func pure1[A, R any](fn func(A) R) implementation {
	return func(_ *frame, args []any) (any, error) { return fn(as[A](args[0])), nil }
}

func pure2[A, B, R any](fn func(A, B) R) implementation {
	return func(_ *frame, args []any) (any, error) { return fn(as[A](args[0]), as[B](args[1])), nil }
}

func fallible[A, R any](fn func(A) (R, error)) implementation {
	return func(_ *frame, args []any) (any, error) { return fn(as[A](args[0])) }
}

// memo caches the last thing that a call site compiled, such as a pattern. At most sites the key never
// changes. It holds the entry weakly, because a program may have thousands of sites that are seldom used.
type memo[K comparable, V any] struct {
	last atomic.Pointer[weak.Pointer[memoEntry[K, V]]]
}

type memoEntry[K comparable, V any] struct {
	key   K
	value V
}

func (m *memo[K, V]) get(key K, build func(K) (V, error)) (V, error) {
	if held := m.last.Load(); held != nil {
		if last := held.Value(); last != nil && last.key == key {
			return last.value, nil
		}
	}
	built, err := build(key)
	if err == nil {
		m.last.Store(new(weak.Make(&memoEntry[K, V]{key, built})))
	}
	return built, err
}
