package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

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

// readArguments sorts the command line to the inputs that it binds.
func (a *App) readArguments() error {
	if !a.program.Root.OwnsCommandLine() {
		return nil
	}
	a.arguments, a.host.Args = parseCommandLine(a.program.Root, a.host.Args), nil
	if !a.arguments.wantsHelp {
		return nil
	}
	_, err := io.WriteString(a.host.Stdout, usageText(a.program))
	return cmp.Or(err, ErrHelpShown)
}

// readEnvironment resolves the application's inputs, and reports all their problems at once.
func (a *App) readEnvironment() (moduleInputs, error) {
	root := a.program.Root
	var problems inputProblems
	problems.add(a.arguments.err(root), root.Document.At)
	a.checkSuppliedNames(&problems)
	read := func(inputs []*program.Input) *value.Map {
		values := value.NewMap(len(inputs))
		for _, input := range inputs {
			v, err := a.readInput(input)
			if err != nil {
				problems.add(fmt.Errorf("%s: %w", input, err), input.At)
			}
			values.Set(input.Name, v)
		}
		return values
	}
	inputs := moduleInputs{variables: read(root.Variables), secrets: read(root.Secrets), ports: read(root.Ports)}
	a.secrets.AddFields(inputs.secrets)
	a.ports = inputs.ports
	a.readNeeds(&problems)
	inputs.given.needs = a.needs
	if problems.messages != nil {
		return inputs, &fault.Error{Code: problems.code, Resource: root.Name, At: problems.at, Message: strings.Join(problems.messages, "; ")}
	}
	return inputs, nil
}

func (a *App) checkSuppliedNames(problems *inputProblems) {
	header := a.program.Root.Document
	for _, section := range []string{"variables", "secrets", "ports", "needs"} {
		for _, name := range a.host.Supplied.section(section).Keys() {
			if declared := header.Node.Get(section).Object(); !declared.Has(name) {
				problems.add(fmt.Errorf("%s.%s is supplied, and the application does not declare it (it declares: %s)",
					section, name, cmp.Or(strings.Join(declared.Keys(), ", "), "none")), header.At)
			}
		}
	}
}

// readInput takes the first of the supplied value, the argument, the environment variable and the default.
func (a *App) readInput(input *program.Input) (any, error) {
	if supplied := a.host.Supplied.section(input.Section).At(input.Name); supplied != nil {
		return a.acceptFrom("the supplied value", input, supplied)
	}
	switch v, isGiven, err := a.arguments.value(input); {
	case err != nil:
		return nil, fmt.Errorf("argument %s %w", argumentName(input), err)
	case isGiven:
		return a.acceptFrom("argument "+argumentName(input), input, v)
	case input.Env == "" && input.Default != nil:
		return a.acceptFrom("the default", input, input.Default)
	}
	if unknown, isUnknown := a.host.Rehearsal.input(input); isUnknown {
		return unknown, nil
	}
	source := "environment variable " + input.Env
	text, isSet := a.host.Env[input.Env]
	switch {
	case isSet:
		v, err := parseInput(input, text)
		if err != nil {
			return nil, fmt.Errorf("%s %w", source, err)
		}
		return a.acceptFrom(source, input, v)
	case input.Unread && !input.HasDefault:
		return nil, nil
	case !input.HasDefault && input.Arg != nil:
		return nil, fmt.Errorf("argument %s is not given, %s is not set, and there is no default", argumentName(input), source)
	case !input.HasDefault:
		return nil, fmt.Errorf("%s is not set, and there is no default", source)
	case input.Default == nil:
		return nil, nil
	}
	return a.acceptFrom(source, input, input.Default)
}

func (a *App) acceptFrom(source string, input *program.Input, v any) (any, error) {
	accepted, err := a.acceptInput(input, v)
	if err != nil {
		return nil, refusalOf(source, err)
	}
	return accepted, nil
}

// refusalOf names where a refused value came from. A fault of the whole value needs no pointer.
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
	integerSyntax = regexp.MustCompile(`^-?\d+$`)
	numberSyntax  = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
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
		if !numberSyntax.MatchString(trimmed) {
			return nil, errors.New("must be a number")
		}
	default:
		if !integerSyntax.MatchString(trimmed) {
			return nil, errors.New("must be an integer")
		}
	}
	return value.ParseNumber(trimmed)
}
