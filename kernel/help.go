package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// ErrHelpShown is the error of Runtime.New when the command line has --help. The usage has then been
// written to the host's standard output, and a process should end with success.
var ErrHelpShown = errors.New("the arguments ask for --help, so the application has not started")

// synopsis returns the application's name with all its arguments.
func synopsis(root *program.Module) string {
	words := []string{root.Name}
	for _, input := range root.Arguments() {
		arg, word := input.Arg, argumentName(input)
		switch {
		case arg.Flag == "":
		case arg.Type == "boolean":
			word = "--[no-]" + arg.Flag
		case arg.Short != "":
			word += "|-" + arg.Short + " <" + arg.Type + ">"
		default:
			word += " <" + arg.Type + ">"
		}
		if input.HasDefault || input.Env != "" {
			word = "[" + word + "]"
		}
		if arg.Repeats {
			word += "..."
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// usageText describes an application by its declarations alone.
func usageText(compiled *program.Program) string {
	root := compiled.Root
	var text strings.Builder
	fmt.Fprintf(&text, "Usage: %s\n", synopsis(root))
	if description := strings.TrimSpace(root.Metadata.Text("description")); description != "" {
		fmt.Fprintf(&text, "\n%s\n", description)
	}
	var positions, flags, environment, needs []string
	for _, input := range root.Arguments() {
		arg, notes := input.Arg, describeInput(compiled, input)
		switch {
		case arg.Flag == "":
			positions = append(positions, argumentName(input)+"\t"+notes)
		case arg.Short == "":
			flags = append(flags, "    "+argumentName(input)+"\t"+notes)
		default:
			flags = append(flags, "-"+arg.Short+", "+argumentName(input)+"\t"+notes)
		}
	}
	for _, input := range slices.Concat(root.Variables, root.Ports, root.Secrets) {
		if input.Arg == nil {
			environment = append(environment, input.Env+"\t"+describeInput(compiled, input))
		}
	}
	for _, need := range compiled.OpenNeeds() {
		needs = append(needs, need.Path+"\t"+need.Kind.QualifiedName()+", from "+need.Variables())
	}
	for i, rows := range [][]string{positions, flags, environment, needs} {
		if rows != nil {
			fmt.Fprintf(&text, "\n%s:\n", []string{"Arguments", "Options", "Environment", "Needs"}[i])
			table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
			fmt.Fprintf(table, "  %s\n", strings.Join(rows, "\n  "))
			_ = table.Flush() // A strings.Builder takes everything.
		}
	}
	return text.String()
}

// describeInput never shows a password, nor the default or the allowed values of a secret.
func describeInput(compiled *program.Program, input *program.Input) string {
	notes := []string{cmp.Or(input.Declaration.Text("type"), "integer")}
	if input.Arg != nil && input.Arg.Repeats {
		notes[0] = input.Arg.Type + ", repeatable"
	}
	isSecret := input.Section == "secrets"
	if allowed := input.Declaration.List("enum"); allowed != nil && !isSecret && !holdsPassword(allowed) {
		shown, _ := value.AppendJSON(nil, allowed)
		notes = append(notes, "one of: "+string(shown))
	}
	switch {
	case !input.HasDefault && compiled.MayLack(input.String()):
		notes = append(notes, "required in some configurations")
	case !input.HasDefault:
		notes = append(notes, "required")
	case input.Default == nil || isSecret || holdsPassword(input.Default):
		notes = append(notes, "optional")
	default:
		shown, _ := value.AppendJSON(nil, input.Default)
		notes = append(notes, "default: "+string(shown))
	}
	if input.Arg != nil && input.Env != "" {
		notes = append(notes, "env: "+input.Env)
	}
	about := strings.Fields(cmp.Or(input.Declaration.Text("title"), input.Declaration.Text("description")))
	return strings.Join(append(about, "("+strings.Join(notes, "; ")+")"), " ")
}
