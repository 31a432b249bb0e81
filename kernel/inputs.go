package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// inputResolver finds the values of an application's variables, secrets, ports and needs, and validates
// them. They come from a parent application, the command line, the environment or a default. It works
// before any resource exists, and is not changed once the App is made. Imports then use it to check what
// they hand their libraries.
type inputResolver struct {
	// program is the variant that the inputs select, if the manifests make choices.
	program *program.Program
	host    *Host
	secrets *Redactor

	// arguments is nil unless the application binds its command line.
	arguments *commandLine
	ports     *value.Map
	// needs holds the fulfilments of the needs that no import supplies, by path. An absent one is nil.
	needs map[string]*Need
}

// newInputResolver parses the command line, and selects the variant of the program. It learns the secrets
// first, so that no error about an input can show one.
func newInputResolver(compiled *program.Program, host *Host, secrets *Redactor) (*inputResolver, error) {
	in := &inputResolver{program: compiled, host: host, secrets: secrets}
	in.learnSecrets()
	if err := in.readArguments(); err != nil {
		return nil, err
	}
	if err := in.selectVariant(); err != nil {
		return nil, secrets.Error(err)
	}
	return in, nil
}

// moduleInputs are what a module gets from the host or from its importer.
type moduleInputs struct {
	variables, secrets, ports *value.Map
	given                     given
}

// Supplied holds the inputs that an application gives one that it starts, by their names. They win over
// the command line and the environment, and are checked but not converted from text.
type Supplied struct {
	Variables, Secrets, Ports *value.Map
	// Needs holds, for each, a map of fields or a *Ref to a need or a fulfilment.
	Needs *value.Map
}

func (s Supplied) section(name string) *value.Map {
	return map[string]*value.Map{"variables": s.Variables, "secrets": s.Secrets, "ports": s.Ports, "needs": s.Needs}[name]
}

// inputProblems collects all that is wrong with an application's inputs.
type inputProblems struct {
	messages []string
	// code and at are those of the first.
	code string
	at   fault.Position
}

func (p *inputProblems) add(err error, at fault.Position) {
	if err == nil {
		return
	}
	if p.messages == nil {
		p.code, p.at = fault.ManifestInvalid, at
		if code := fault.CodeOf(err); strings.HasPrefix(code, "ERR_NEED_") {
			p.code = code
		}
	}
	p.messages = append(p.messages, err.Error())
}

// readArguments parses the command line, if the application binds arguments to inputs. Its mistakes are
// reported later, by readEnvironment, together with those of the other inputs.
func (in *inputResolver) readArguments() error {
	if !in.program.Root.OwnsCommandLine() {
		return nil
	}
	in.arguments, in.host.Args = parseCommandLine(in.program.Root, in.host.Args), nil
	if !in.arguments.wantsHelp {
		return nil
	}
	_, err := io.WriteString(in.host.Stdout, usageText(in.program))
	return cmp.Or(err, ErrHelpShown)
}

// readEnvironment resolves the application's inputs, and reports all their problems at once.
func (in *inputResolver) readEnvironment() (moduleInputs, error) {
	root := in.program.Root
	var problems inputProblems
	problems.add(in.arguments.err(root), root.Document.At)
	in.checkSuppliedNames(&problems)
	read := func(inputs []*program.Input) *value.Map {
		values := value.NewMap(len(inputs))
		for _, input := range inputs {
			v, err := in.readInput(input)
			if err != nil {
				problems.add(fmt.Errorf("%s: %w", input, err), input.At)
			}
			values.Set(input.Name, v)
		}
		return values
	}
	inputs := moduleInputs{variables: read(root.Variables), secrets: read(root.Secrets), ports: read(root.Ports)}
	in.secrets.AddFields(inputs.secrets)
	in.ports = inputs.ports
	in.readNeeds(&problems)
	inputs.given.needs = in.needs
	if problems.messages != nil {
		return inputs, &fault.Error{Code: problems.code, Resource: root.Name, At: problems.at, Message: strings.Join(problems.messages, "; ")}
	}
	return inputs, nil
}

func (in *inputResolver) checkSuppliedNames(problems *inputProblems) {
	header := in.program.Root.Document
	for _, section := range []string{"variables", "secrets", "ports", "needs"} {
		for _, name := range in.host.Supplied.section(section).Keys() {
			if declared := header.Node.Get(section).Object(); !declared.Has(name) {
				problems.add(fmt.Errorf("%s.%s is supplied, and the application does not declare it (it declares: %s)",
					section, name, cmp.Or(strings.Join(declared.Keys(), ", "), "none")), header.At)
			}
		}
	}
}

// readInput takes the first of the supplied value, the argument, the environment variable and the default.
func (in *inputResolver) readInput(input *program.Input) (any, error) {
	if supplied := in.host.Supplied.section(input.Section).At(input.Name); supplied != nil {
		return in.acceptFrom("the supplied value", input, supplied)
	}
	switch v, isGiven, err := in.arguments.value(input); {
	case err != nil:
		return nil, fmt.Errorf("argument %s %w", argumentName(input), err)
	case isGiven:
		return in.acceptFrom("argument "+argumentName(input), input, v)
	case input.Env == "" && input.Default != nil:
		return in.acceptFrom("the default", input, input.Default)
	}
	if unknown, isUnknown := in.host.Rehearsal.input(input); isUnknown {
		return unknown, nil
	}
	source := "environment variable " + input.Env
	text, isSet := in.host.Env[input.Env]
	switch {
	case isSet:
		v, err := parseInput(input, text)
		if err != nil {
			return nil, fmt.Errorf("%s %w", source, err)
		}
		return in.acceptFrom(source, input, v)
	case input.Unread && !input.HasDefault:
		return nil, nil
	case !input.HasDefault && input.Arg != nil:
		return nil, fmt.Errorf("argument %s is not given, %s is not set, and there is no default", argumentName(input), source)
	case !input.HasDefault:
		return nil, fmt.Errorf("%s is not set, and there is no default", source)
	case input.Default == nil:
		return nil, nil
	}
	return in.acceptFrom(source, input, input.Default)
}

func (in *inputResolver) acceptFrom(source string, input *program.Input, v any) (any, error) {
	accepted, err := in.acceptInput(input, v)
	if err != nil {
		return nil, refusalOf(source, err)
	}
	return accepted, nil
}

// refusalOf returns the error for an invalid input, naming where its value came from. If the value is wrong
// as a whole, the message leaves out the empty path.
func refusalOf(source string, err error) error {
	if violations, _ := errors.AsType[schema.Violations](err); len(violations) == 1 && len(violations[0].Path) == 0 {
		return fmt.Errorf("%s %s", source, violations[0].Message)
	}
	return fmt.Errorf("%s: %w", source, err)
}

// parseInput converts the text of an environment variable. The field of a need may declare no type.
func parseInput(input *program.Input, text string) (any, error) {
	if input.Section == "ports" {
		return ParseEnvironmentValue(text, "integer")
	}
	return ParseEnvironmentValue(text, cmp.Or(input.Declaration.Text("type"), "string"))
}

var (
	integerSyntax = lazy.Regexp(`^-?\d+$`)
	numberSyntax  = lazy.Regexp(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
)

// ParseEnvironmentValue converts text to a JSON Schema type; a port, which declares none, is an
// integer. The error never quotes the text, which may be a secret.
func ParseEnvironmentValue(text, jsonType string) (any, error) {
	trimmed := strings.TrimSpace(text)
	switch jsonType {
	case "string":
		return text, nil
	case "boolean":
		if text != "true" && text != "false" {
			return nil, errors.New("must be true or false")
		}
		return text == "true", nil
	case "object", "array":
		if parsed, err := value.ParseJSON([]byte(text)); err == nil && value.TypeName(parsed) == jsonType {
			return parsed, nil
		}
		return nil, fmt.Errorf("must be a JSON %s", jsonType)
	case "number":
		if !numberSyntax().MatchString(trimmed) {
			return nil, errors.New("must be a number")
		}
	default:
		if !integerSyntax().MatchString(trimmed) {
			return nil, errors.New("must be an integer")
		}
	}
	return value.ParseNumber(trimmed)
}
