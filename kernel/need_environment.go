package kernel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	needPartial      = "ERR_NEED_PARTIALLY_SUPPLIED"
	hostValueInvalid = "ERR_NEED_HOST_VALUE_INVALID"
)

// The variables in which a host says what the kernel needs to answer the built-in need types itself.
const (
	hostValuePrefix   = "TELO_HOST_"
	stateDirVariable  = hostValuePrefix + "STATE_DIR"
	seedVariable      = hostValuePrefix + "SECRET_SEED"
	mainTemplate      = hostValuePrefix + "PUBLIC_URL_TEMPLATE"
	secondaryTemplate = hostValuePrefix + "PUBLIC_URL_SECONDARY_TEMPLATE"
)

// HostVariable returns the variable from which the kernel can answer all needs of a type, or "".
func HostVariable(needType *program.Kind) string {
	return map[string]string{
		program.DurableDirectory: stateDirVariable, program.PublicURL: mainTemplate,
		program.GeneratedSecretKey: seedVariable, program.GeneratedPassword: seedVariable,
	}[needType.ID]
}

// readNeeds fulfils the needs that no import supplies, and adds what is wrong to problems.
func (in *inputResolver) readNeeds(problems *inputProblems) {
	open := in.program.OpenNeeds()
	in.needs = make(map[string]*Need, len(open))
	for _, declared := range open {
		need, err := in.readNeed(declared, open)
		if need != nil {
			port, _ := value.AsInt(in.ports.At(declared.Given.Need.Parameters.Text("port")))
			need.port = int(port)
		}
		problems.add(err, declared.From)
		in.needs[declared.Path] = need
	}
	if len(problems.messages) == 0 {
		problems.add(in.checkAddresses(open), in.program.Root.Document.Node.Locate("needs"))
	}
}

// readNeed asks, in this order, the parent application, the need's own variables, and the host's. It
// returns nil for an optional need that none of them answers.
func (in *inputResolver) readNeed(declared program.OpenNeed, open []program.OpenNeed) (*Need, error) {
	if supplied := in.host.Supplied.Needs.At(declared.Path); supplied != nil {
		return in.supplyNeed(declared.Resource, declared.Path, "the application that started this one", supplied)
	}
	fields, variables, err := in.fieldsFromEnvironment(declared)
	if err == nil && fields.Len() == 0 {
		variables = []string{HostVariable(declared.Kind)}
		fields, err = in.fieldsFromHost(declared, open)
	}
	switch {
	case err != nil:
		return nil, err
	case fields.Len() > 0:
		return in.supplyNeed(declared.Resource, declared.Path, strings.Join(variables, " and "), fields)
	case declared.Given.Optional || declared.Given.Unread:
		return nil, nil
	}
	wanted := declared.Variables()
	if other := HostVariable(declared.Kind); other != "" {
		wanted += ", or " + other
	}
	if declared.Kind.ID == program.DurableDirectory {
		wanted += "; in a cluster, give its runner or its dedicated pods a volumeClaimName"
	}
	return nil, fault.New(NeedUnmet, "nothing fulfils the need '%s' (%s) of the module '%s': set %s",
		declared.Path, declared.Kind.QualifiedName(), declared.Block.Module.Name, wanted)
}

// fieldsFromEnvironment returns the fields whose variables are set, and the names of those.
func (in *inputResolver) fieldsFromEnvironment(declared program.OpenNeed) (fields *value.Map, set []string, _ error) {
	fields = value.NewMap(0)
	var unset []string
	for _, field := range declared.Kind.NeedType.Fields {
		input := field.Input
		input.Env, _ = declared.Env(field.Name)
		text, isSet := in.host.Env[input.Env]
		if unknown, isUnknown := in.host.Rehearsal.input(&input); isUnknown {
			fields.Set(field.Name, unknown)
			set = append(set, input.Env)
			continue
		}
		if !isSet {
			if field.Required {
				unset = append(unset, input.Env)
			}
			continue
		}
		if field.Sensitive {
			in.secrets.Add(text)
		}
		v, err := parseInput(&input, text)
		if err != nil {
			return nil, nil, fmt.Errorf("needs.%s: environment variable %s %w", declared.Path, input.Env, err)
		}
		fields.Set(field.Name, v)
		set = append(set, input.Env)
	}
	if len(set) > 0 && len(unset) > 0 {
		return nil, nil, fault.New(needPartial, "the need '%s' has %s, and lacks %s", declared.Path, strings.Join(set, ", "), strings.Join(unset, ", "))
	}
	return fields, set, nil
}

// fieldsFromHost derives the one field of a built-in need type. It returns nil if the host has not said enough.
func (in *inputResolver) fieldsFromHost(declared program.OpenNeed, open []program.OpenNeed) (*value.Map, error) {
	variable := HostVariable(declared.Kind)
	if variable == "" {
		return nil, nil
	}
	field := declared.Kind.NeedType.Fields[0].Name
	// A rehearsal has no disk, and may have been unable to read the variable.
	if rehearsal := in.host.Rehearsal; rehearsal != nil && (variable == stateDirVariable || rehearsal.Variable(variable) != "") {
		return value.MapOf(field, NewUnknown()), nil
	}
	var derived string
	var err error
	switch variable {
	case stateDirVariable:
		derived, err = in.directoryOf(declared, open)
	case mainTemplate:
		derived, err = in.addressOf(declared, open)
	default:
		derived, err = in.generate(declared)
	}
	if derived == "" || err != nil {
		return nil, err
	}
	return value.MapOf(field, derived), nil
}

// ofType returns the needs of one type.
func ofType(open []program.OpenNeed, id string) []program.OpenNeed {
	return slices.DeleteFunc(slices.Clone(open), func(need program.OpenNeed) bool { return need.Kind.ID != id })
}
