package program

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Argument binds a variable or a port to the command line.
type Argument struct {
	// Flag is empty for an argument that goes by its Position. Short is a letter, or empty.
	Flag, Short string
	Position    int
	// Type is the JSON Schema type of one token. Repeats is set for an array, which takes many.
	Type    string
	Repeats bool
}

// Arguments returns the inputs that are bound to the command line: the flags as they are declared, and
// then the positions in order.
func (m *Module) Arguments() []*Input {
	bound := slices.DeleteFunc(slices.Concat(m.Variables, m.Ports), func(input *Input) bool { return input.Arg == nil })
	slices.SortStableFunc(bound, func(a, b *Input) int {
		return cmp.Or(cmp.Compare(a.Arg.Position, b.Arg.Position), cmp.Compare(a.At.Line, b.At.Line))
	})
	return bound
}

// OwnsCommandLine reports whether all that follows the application's path is for its `arg` bindings.
// Otherwise the words go unchecked to the resources that read them, as a Test.Suite does.
func (m *Module) OwnsCommandLine() bool {
	return m.Speaks(DeclaredArguments) || len(m.Arguments()) > 0
}

// argumentOf reads the `arg` of an entry. The schema of the module's document reports a wrong shape.
func (m *moduleCompiler) argumentOf(input *Input, entry *manifest.Node) *Argument {
	written, at := entry.Get("arg"), entry.Locate("arg")
	switch {
	case written == nil:
		return nil
	case !m.module.IsApplication:
		m.Diagnostics.Errorf("LIBRARY_ARG_KEY_REJECTED", m.module.Name, at, "%s: 'arg:' is only permitted on Telo.Application entries; the importer passes the value", input)
		return nil
	case input.Section == "secrets":
		m.Diagnostics.Errorf("ARG_BINDING_ON_SECRET", m.module.Name, at, "%s: a secret cannot be an argument, since other users can read a command line", input)
		return nil
	}
	arg := &Argument{Flag: cmp.Or(written.Text(), written.Get("flag").Text()), Short: written.Get("short").Text(), Position: -1}
	if arg.Flag == "" {
		position, isWhole := value.AsInt(written.Get("position").Value())
		if !isWhole || position < 0 {
			return nil
		}
		arg.Position = int(position)
	}
	arg.Type = input.Declaration.Text("type")
	if input.Section == "ports" {
		arg.Type = "integer"
	} else if arg.Type == "array" {
		arg.Type, arg.Repeats = input.Declaration.Map("items").Text("type"), true
	}
	return arg
}

// checkArguments reports the `arg` bindings that are malformed or collide with each other.
func (m *moduleCompiler) checkArguments() {
	bound, position := m.module.Arguments(), 0
	taken := map[string]*Input{}
	for i, input := range bound {
		arg := input.Arg
		refuse := func(format string, args ...any) {
			at := m.module.Document.Node.Locate(input.Section, input.Name, "arg")
			m.Diagnostics.Errorf("ARG_BINDING_INVALID", m.module.Name, at, "%s: %s", input, fmt.Sprintf(format, args...))
		}
		if problem := arg.problem(input); problem != "" {
			refuse("%s", problem)
		}
		for _, spelling := range arg.spellings() {
			if other := taken[spelling]; other != nil {
				refuse("%s is also bound by %s", spelling, other)
			}
			taken[spelling] = input
		}
		if arg.Flag != "" {
			continue
		}
		if arg.Position > position {
			refuse("positions count from 0 without a gap, and nothing is at %d", position)
		}
		position = arg.Position + 1
		if arg.Repeats && i < len(bound)-1 {
			refuse("an array takes all the remaining words, so it must have the last position")
		}
	}
}

// spellings returns the flags or the position that the argument occupies.
func (a *Argument) spellings() []string {
	switch {
	case a.Flag == "":
		return []string{fmt.Sprint("position ", a.Position)}
	case a.Short == "":
		return []string{"--" + a.Flag}
	}
	return []string{"--" + a.Flag, "-" + a.Short}
}

// problem returns what is wrong with one binding, or "".
func (a *Argument) problem(input *Input) string {
	switch {
	case input.Env == "" && !input.HasDefault && input.Section == "variables":
		return "an argument needs `env` or a `default` too, so that the application can start without a command line"
	case a.Flag == "help":
		return "--help is reserved"
	case strings.HasPrefix(a.Flag, "no-"):
		return "a flag may not start with no-, which turns a boolean off"
	case !slices.Contains([]string{"string", "integer", "number", "boolean"}, a.Type):
		return "an argument is a string, an integer, a number, a boolean, or an array whose `items.type` is one of the first three"
	case a.Type == "boolean" && (a.Repeats || a.Flag == ""):
		return "a boolean takes no value, so it can be neither positional nor the item of an array"
	}
	return ""
}
