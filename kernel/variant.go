package kernel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// SelectVariant returns the variant of a program that a host's inputs select, or the program itself if it has
// no variants. New does this too. A caller needs it only to select with one set of inputs and boot with
// another.
func (rt *Runtime) SelectVariant(compiled *program.Program, host Host) (*program.Program, error) {
	if compiled.Variants == nil {
		return compiled, nil
	}
	host = host.withDefaults()
	inputs, err := newInputResolver(compiled, &host, rt.newRedactor(compiled))
	if err != nil {
		return nil, err
	}
	return inputs.program, nil
}

// selectVariant replaces the program with the variant that the inputs select.
//
// Manifests that choose with !if or !switch are compiled once for each combination of the inputs that they
// choose by. Each variant lists the settings that lead to it, in the order in which the compiler met them.
// The variants form a decision tree: those that agree on the first n settings all ask about the same input
// next. So this walks down the tree, and never reads an input that only another branch asks about.
func (in *inputResolver) selectVariant() error {
	candidates := in.program.Variants
	for depth := 0; len(candidates) > 0; depth++ {
		in.program = candidates[0]
		if depth == len(in.program.Settings) {
			return nil
		}
		setting := in.program.Settings[depth]
		actual, err := in.readSetting(setting)
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(variant *program.Program) bool {
			return !value.Equal(variant.Settings[depth].Value, actual)
		})
		if err == nil && len(candidates) == 0 {
			err = fmt.Errorf("the manifests choose by %s, which has none of the values that they list", setting.Key())
		}
		if err != nil {
			var problems inputProblems
			root := in.program.Root
			problems.add(err, root.Document.Node.Locate(strings.Replace(setting.Section, "resources", "needs", 1), setting.Name))
			return &fault.Error{Code: problems.code, Resource: root.Name, At: problems.at, Message: err.Error()}
		}
	}
	return nil
}

// readSetting returns the actual value of the input, or the presence of the need, that a setting is about.
func (in *inputResolver) readSetting(setting program.Setting) (any, error) {
	if setting.Section == "resources" {
		return in.isFulfilled(setting.Name)
	}
	inputs := in.program.Root.Variables
	if setting.Section == "secrets" {
		inputs = in.program.Root.Secrets
	}
	at := slices.IndexFunc(inputs, func(input *program.Input) bool { return input.Name == setting.Name })
	v, err := in.readInput(inputs[at])
	switch address, isURL := v.(*value.URL); {
	case err != nil:
		return nil, fmt.Errorf("%s.%s: %w", setting.Section, setting.Name, err)
	case in.host.Rehearsal != nil && IsUnknown(v):
		return nil, fmt.Errorf("the manifests choose by %s, and %w", setting.Key(), ErrUnknown)
	case setting.OfPresence:
		return v != nil, nil
	case isURL && setting.Member != "":
		return address.Members().At(setting.Member), nil
	}
	return v, nil
}

// isFulfilled reports whether the host answers one of the application's optional needs.
func (in *inputResolver) isFulfilled(name string) (bool, error) {
	// An address is derived from a port. What is wrong with one is reported when all inputs are read.
	in.ports = value.NewMap(0)
	for _, port := range in.program.Root.Ports {
		number, _ := in.readInput(port)
		in.ports.Set(port.Name, number)
	}
	open := in.program.OpenNeeds()
	need, err := in.readNeed(open[slices.IndexFunc(open, func(need program.OpenNeed) bool { return need.Path == name })], open)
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
