package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing/fstest"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// evaluator is `telo cel`.
type evaluator struct {
	*session
	files, assignments []string
	language           string
	listsFunctions     bool
}

func newCELCommand(s *session) *cobra.Command {
	e := &evaluator{session: s}
	command := &cobra.Command{
		Use: "cel (EXPRESSION | --functions [TEXT])", Short: "Evaluate an expression, or list the functions",
		Long: `Evaluate a CEL expression as an application would, and print the result: text as it is, and anything else as JSON.
Its variables are the keys of the --values files, with those of --set over them. As in a manifest, their numbers are doubles.`,
		Example: `  telo cel 'upper(name) + "!"' --set name=Ada
  telo cel 'sum(inputs.lines.map(l, l.price))' -f values.yaml
  kubectl get pods -o json | telo cel -f - 'items.map(p, p.metadata.name)'
  telo cel --functions regex`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case e.listsFunctions && len(args) <= 1:
				return e.listFunctions(strings.Join(args, ""))
			case len(args) != 1:
				return usageErrorf("give one expression, in quotes, as in: telo cel '1 + 2'")
			}
			return e.evaluate(command.Context(), args[0])
		},
	}
	flags := command.Flags()
	flags.StringArrayVarP(&e.files, "values", "f", nil, "a YAML or JSON `FILE` with a map of variables; - is standard input")
	flags.StringArrayVar(&e.assignments, "set", nil, "a variable or a field of one, as `NAME=YAML`, such as inputs.tags=[a,b]")
	flags.StringVar(&e.language, "language", "", "evaluate as in a manifest that requires this `VERSION` of Telo, up to "+program.LanguageVersion)
	flags.BoolVar(&e.listsFunctions, "functions", false, "list the signatures of the functions, or of those whose name holds TEXT")
	return command
}

func (e *evaluator) listFunctions(part string) error {
	signatures := slices.DeleteFunc(expr.Signatures(), func(signature string) bool {
		name, _, _ := strings.Cut(signature, "(")
		return !strings.Contains(strings.ToLower(name), strings.ToLower(part))
	})
	switch {
	case len(signatures) == 0:
		return fmt.Errorf("no function has '%s' in its name", part)
	case e.output == jsonFormat:
		return writeJSON(e.stdout.out, signatures)
	}
	e.stdout.printf("%s\n", strings.Join(signatures, "\n"))
	return nil
}

func (e *evaluator) evaluate(ctx context.Context, source string) error {
	compiled, err := expr.Compile(source)
	if err != nil {
		e.showSyntaxError(source, err)
		return errReported
	}
	module, err := e.module(ctx)
	if err != nil {
		return err
	}
	variables, err := e.variables()
	if err != nil {
		return err
	}
	scope := expr.NewScope(time.Now)
	for name, v := range variables.All() {
		scope = scope.With(name, v)
	}
	result, err := module.Specialize(compiled).Eval(ctx, scope)
	if err != nil {
		return errors.New(printable(err.Error()))
	}
	return e.showResult(result, module)
}

// module returns an empty one, for the dialect that its version of the language has.
func (e *evaluator) module(ctx context.Context) (*program.Module, error) {
	text := "kind: Telo.Library\nmetadata: { name: Expression }\n"
	if e.language != "" {
		text += fmt.Sprintf("requires: { telo: %q }\n", ">="+e.language)
	}
	files := fstest.MapFS{manifest.DefaultFile: {Data: []byte(text)}}
	e.runtime.CacheModules(e.cacheFolder("modules"))
	compiled := e.runtime.Compile(ctx, manifest.Source{Bundle: &manifest.Bundle{Files: files}, Path: manifest.DefaultFile}, kernel.Host{})
	if len(compiled.Diagnostics.Errors()) > 0 {
		return nil, usageErrorf("--language is a version from %s to %s, not '%s'", program.OldestLanguageVersion, program.LanguageVersion, e.language)
	}
	return compiled.Root, nil
}

func (e *evaluator) showSyntaxError(source string, err error) {
	problem := expr.CompileProblem(err)
	e.stderr.headline(fault.Position{}, severityError, problem.Message, problem.Code)
	if syntax, isSyntax := errors.AsType[*expr.SyntaxError](err); isSyntax {
		before := strings.Split(source[:min(max(syntax.Offset, 0), len(source))], "\n")
		row := len(before) - 1
		e.stderr.quote(row+1, strings.Split(source, "\n")[row], utf8.RuneCountInString(before[row])+1)
	}
}

func (e *evaluator) showResult(result any, module *program.Module) (err error) {
	var shown []byte
	number, _ := result.(float64)
	switch text, isText := result.(string); {
	case isText && e.output == textFormat:
		shown = []byte(text)
	case (math.IsInf(number, 0) || math.IsNaN(number)) && e.output == textFormat:
		shown = []byte(value.FormatDouble(number)) // JSON would make it null.
	case module.Speaks(program.PlainJSON):
		shown, err = value.AppendPlainJSON(nil, result, nil)
	default:
		shown, err = value.AppendJSON(nil, result)
	}
	if err != nil {
		return err
	}
	e.stdout.printf("%s\n", shown)
	return nil
}

func (e *evaluator) variables() (*value.Map, error) {
	variables := value.NewMap(0)
	for _, file := range e.files {
		read, err := valuesIn(file)
		if err != nil {
			return nil, err
		}
		for name, v := range read.All() {
			variables.Set(name, v)
		}
	}
	for _, assignment := range e.assignments {
		name, text, assigns := strings.Cut(assignment, "=")
		path := strings.Split(name, ".")
		if !assigns || slices.Contains(path, "") {
			return nil, usageErrorf("--set takes NAME=VALUE, as in --set inputs.count=3")
		}
		if strings.ContainsAny(name, "[]") {
			return nil, usageErrorf("--set cannot name an item, as '%s' does; give the whole list, as in --set 'tags=[a, b]'", name)
		}
		v, err := parseData("--set "+name, []byte(text))
		if err != nil {
			return nil, err
		}
		if text == "" || (v == nil && strings.HasPrefix(text, "#")) {
			v = text // YAML would make null of nothing, and of a colour such as #fff.
		}
		variables = withValueAt(variables, path, v)
	}
	return variables, nil
}

func withValueAt(holder *value.Map, path []string, v any) *value.Map {
	if len(path) > 1 {
		v = withValueAt(holder.Map(path[0]), path[1:], v)
	}
	return holder.With(path[0], v)
}

func valuesIn(file string) (*value.Map, error) {
	name, source := "stdin", os.Stdin
	if file != "-" {
		opened, err := os.Open(file)
		if err != nil {
			return nil, err
		}
		defer opened.Close()
		name, source = file, opened
	}
	data, err := io.ReadAll(io.LimitReader(source, manifest.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	read, err := parseData(name, data)
	variables, isMap := read.(*value.Map)
	if err == nil && !isMap {
		return nil, fmt.Errorf("%s must hold a map, whose keys are the variables", name)
	}
	return variables, err
}

// parseData reads one document of YAML, or of JSON, as the kernel reads a manifest's values.
func parseData(name string, data []byte) (any, error) {
	documents, err := new(manifest.Parser).Parse(name, data)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", fault.From(err).At, err)
	case len(documents) > 1:
		return nil, fmt.Errorf("%s holds %d documents, and must hold one", name, len(documents))
	case len(documents) == 0:
		return nil, nil
	case documents[0].Contains(func(n *manifest.Node) bool { return n.Tag != "" && n.Tag != manifest.TagLiteral }):
		return nil, fmt.Errorf("%s has a tag, such as !cel, and must hold plain values", name)
	}
	return documents[0].Value(), nil
}
