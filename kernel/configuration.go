package kernel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Configure returns the variant of a program that a host's inputs select, or the program itself if it makes
// no choices. New does this too; a caller needs it only to boot that variant with other inputs.
func (rt *Runtime) Configure(compiled *program.Program, host Host) (*program.Program, error) {
	if compiled.Variants == nil {
		return compiled, nil
	}
	reader := &App{runtime: rt, program: compiled, host: host.withDefaults(), secrets: rt.newRedactor(compiled)}
	reader.learnSecrets()
	if err := reader.readArguments(); err != nil {
		return nil, err
	}
	if err := reader.selectVariant(); err != nil {
		return nil, reader.secrets.Error(err)
	}
	return reader.program, nil
}

// selectVariant replaces the application's program by the variant that its inputs select.
//
// The variants are the leaves of a tree: all that agree so far have their next setting about the same input.
// So only the inputs on the way to one leaf are read.
func (a *App) selectVariant() error {
	candidates := a.program.Variants
	for depth := 0; len(candidates) > 0; depth++ {
		a.program = candidates[0]
		if depth == len(a.program.Settings) {
			return nil
		}
		setting := a.program.Settings[depth]
		actual, err := a.readSetting(setting)
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(variant *program.Program) bool {
			return !value.Equal(variant.Settings[depth].Value, actual)
		})
		if err == nil && len(candidates) == 0 {
			err = fmt.Errorf("the manifests choose by %s, which has none of the values that they list", setting.Key())
		}
		if err != nil {
			var problems inputProblems
			root := a.program.Root
			problems.add(err, root.Document.Node.Locate(strings.Replace(setting.Section, "resources", "needs", 1), setting.Name))
			return &fault.Error{Code: problems.code, Resource: root.Name, At: problems.at, Message: err.Error()}
		}
	}
	return nil
}

// readSetting returns what the host gives for the subject of a setting.
func (a *App) readSetting(setting program.Setting) (any, error) {
	if setting.Section == "resources" {
		return a.isFulfilled(setting.Name)
	}
	inputs := a.program.Root.Variables
	if setting.Section == "secrets" {
		inputs = a.program.Root.Secrets
	}
	at := slices.IndexFunc(inputs, func(input *program.Input) bool { return input.Name == setting.Name })
	v, err := a.readInput(inputs[at])
	switch address, isURL := v.(*value.URL); {
	case err != nil:
		return nil, fmt.Errorf("%s.%s: %w", setting.Section, setting.Name, err)
	case a.host.Rehearsal != nil && IsUnknown(v):
		return nil, fmt.Errorf("the manifests choose by %s, and %w", setting.Key(), ErrUnknown)
	case setting.OfPresence:
		return v != nil, nil
	case isURL && setting.Member != "":
		return address.Members().At(setting.Member), nil
	}
	return v, nil
}

// isFulfilled reports whether the host answers one of the application's optional needs.
func (a *App) isFulfilled(name string) (bool, error) {
	// An address is derived from a port. What is wrong with one is reported when all inputs are read.
	a.ports = value.NewMap(0)
	for _, port := range a.program.Root.Ports {
		number, _ := a.readInput(port)
		a.ports.Set(port.Name, number)
	}
	open := a.program.OpenNeeds()
	need, err := a.readNeed(open[slices.IndexFunc(open, func(need program.OpenNeed) bool { return need.Path == name })], open)
	return need != nil, err
}

// Program returns the application's program: the variant that its inputs have selected, if there are any.
func (a *App) Program() *program.Program { return a.program }

// startingEvent returns the payload of Kernel.Starting, which is nil unless the manifests make choices.
func (a *App) startingEvent() *value.Map {
	if a.program.Settings == nil {
		return nil
	}
	configuration := value.NewMap(len(a.program.Settings))
	for _, setting := range a.program.Settings {
		configuration.Set(setting.Key(), setting.Shown())
	}
	return value.MapOf("configuration", configuration)
}
