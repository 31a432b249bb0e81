package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// moduleInputs are the values of a module's `variables`, `secrets` and `ports`.
type moduleInputs struct {
	variables, secrets, ports *value.Map
}

// readEnvironment resolves the application's inputs, and reports all their problems at once.
func (a *App) readEnvironment() (moduleInputs, error) {
	root := a.program.Root
	var first fault.Position
	var problems []string
	read := func(section string, inputs []*program.Input) *value.Map {
		values := value.NewMap(len(inputs))
		for _, input := range inputs {
			v, err := a.readInput(input)
			if err != nil {
				problems = append(problems, fmt.Sprintf("%s.%s: %v", section, input.Name, err))
				first = cmp.Or(first, input.At)
			}
			values.Set(input.Name, v)
		}
		return values
	}
	inputs := moduleInputs{read("variables", root.Variables), read("secrets", root.Secrets), read("ports", root.Ports)}
	a.secrets.AddFields(inputs.secrets)
	if problems != nil {
		return inputs, &fault.Error{Code: fault.ManifestInvalid, Resource: root.Name, At: first, Message: strings.Join(problems, "; ")}
	}
	return inputs, nil
}

func (a *App) readInput(input *program.Input) (any, error) {
	if unknown, isUnknown := a.host.Rehearsal.input(input); isUnknown {
		return unknown, nil
	}
	text, set := a.host.Env[input.Env]
	v := input.Default
	switch {
	case set:
		var err error
		if v, err = ParseEnvironmentValue(text, input.Declaration.Text("type")); err != nil {
			return nil, fmt.Errorf("environment variable %s %w", input.Env, err)
		}
	case !input.HasDefault:
		return nil, fmt.Errorf("environment variable %s is not set, and there is no default", input.Env)
	case v == nil:
		return nil, nil
	}
	v, err := a.acceptInput(input, v)
	if err != nil {
		return nil, fmt.Errorf("environment variable %s: %w", input.Env, err)
	}
	return v, nil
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
