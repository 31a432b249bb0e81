package kernel

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// NeedUnmet is the code of a need that nobody fulfils, or whose fulfilment is not what it asks for.
const NeedUnmet = "ERR_NEED_UNMET"

// Need is a fulfilled need: the values, such as a database's URL, that the host or an importer has given
// for it. A controller gets one from a reference to a need or to a fulfilment, with As[*Need](ref).
type Need struct {
	NoInit
	// Fields are the values that were handed over.
	Fields *value.Map
	// Need holds the requirements, such as a version. When one need is passed on to another, they are those
	// of the outermost. They are empty if the reference names a fulfilment directly.
	program.Need

	kind *program.Kind
	// path names that outermost need, and is empty if there is none. source tells where the values came
	// from, for errors.
	path, source string
	port         int
}

// Snapshot makes the fields readable as resources.<name>.<field>.
func (n *Need) Snapshot() (*value.Map, error) { return n.Fields, nil }

// Port returns the number of the port that an address need names, or zero.
func (n *Need) Port() int { return n.port }

// Observe compares what the need asks for with what a controller has found behind its fields: a
// version such as "16.4.0", and the features that are present.
func (n *Need) Observe(version string, features []string) error {
	unmet := func(required, actual any, format string, args ...any) error {
		return fault.New(NeedUnmet, "the need '%s' (%s), from %s, %s", n.path, n.kind.QualifiedName(), n.source, fmt.Sprintf(format, args...)).
			WithData(value.MapOf("need", n.path, "type", n.kind.QualifiedName(), "required", required, "actual", actual))
	}
	// A range admits no prerelease, though a server's beta is of the version that it announces.
	if release, _, _ := strings.Cut(version, "-"); !program.VersionIn(release, n.Version) {
		return unmet(n.Version, version, "requires version %s, and has %s", n.Version, version)
	}
	missing := slices.DeleteFunc(slices.Clone(n.Features), func(wanted string) bool { return slices.Contains(features, wanted) })
	if len(missing) > 0 {
		return unmet(value.List(n.Features), value.List(features), "requires the features %s, and lacks %s", strings.Join(n.Features, ", "), strings.Join(missing, ", "))
	}
	return nil
}

// newFulfilment is the controller of every need type.
func newFulfilment(_ context.Context, r *Resource) (Instance, error) {
	need := &Need{Fields: r.config.Map("fields").Clone(), kind: r.node.decl.Kind, source: fmt.Sprintf("'%s' (%s)", r.Path(), r.node.at())}
	return need, r.app.inputs.admitNeed(need)
}

// supplyNeed fulfils a declared need with what was supplied for it: a reference to another need or to a
// fulfilment, or a map of fields. It returns nil for an optional need that is absent.
func (in *inputResolver) supplyNeed(declared *program.Resource, path, source string, supplied any) (*Need, error) {
	need := &Need{Need: *declared.Given.Need, kind: declared.Kind, path: path, source: source}
	if ref, isRef := supplied.(*Ref); isRef {
		r, err := ref.Resource()
		if err != nil {
			return nil, err
		}
		supplied = r.instance
	}
	var err error
	switch supplied := supplied.(type) {
	case absent:
		if !declared.Given.Optional {
			return nil, fault.New(NeedUnmet, "the need '%s' is required, and %s passes on one that is absent", path, source)
		}
		return nil, nil
	case standIn:
		need.Fields = value.NewMap(0)
		for _, name := range declared.Kind.NeedType.FieldNames() {
			need.Fields.Set(name, NewUnknown())
		}
	case *Need:
		if supplied.kind.QualifiedName() != declared.Kind.QualifiedName() {
			return nil, fault.New(fault.ManifestInvalid, "the need '%s' is a %s, and %s gives it a %s", path, declared.Kind.QualifiedName(), source, supplied.kind.QualifiedName())
		}
		need.Fields, need.source, need.port = supplied.Fields, supplied.source, supplied.port
		if supplied.path != "" {
			need.Need, need.path = supplied.Need, supplied.path
		}
	case *value.Map:
		need.Fields, err = in.acceptFields(need, supplied)
	default:
		err = fault.New(fault.ManifestInvalid, "the need '%s' takes a !ref to a need or a fulfilment, or a map of fields", path)
	}
	if err != nil {
		return nil, err
	}
	return need, in.admitNeed(need)
}

// acceptFields checks the fields that are supplied one by one. A null leaves a field out.
func (in *inputResolver) acceptFields(need *Need, supplied *value.Map) (*value.Map, error) {
	t := need.kind.NeedType
	for _, name := range supplied.Keys() {
		if t.Field(name) == nil {
			return nil, fault.New(fault.ManifestInvalid, "the need '%s' has no field '%s'%s", need.path, name, fault.Hint(name, t.FieldNames()))
		}
	}
	fields := value.NewMap(len(t.Fields))
	for _, field := range t.Fields {
		v := supplied.At(field.Name)
		if v == nil {
			v = field.Default
		}
		switch {
		case v == nil && field.Required:
			return nil, fault.New(needPartial, "the need '%s' requires the field '%s', which %s leaves out", need.path, field.Name, need.source)
		case v == nil:
			continue
		case field.Sensitive:
			in.addSecret(v)
		}
		if in.host.Rehearsal == nil || !HoldsUnknown(v) {
			var err error
			v, err = in.acceptInput(&field.Input, v)
			if err != nil {
				source := "the field '" + field.Name + "' of the need '" + need.path + "'"
				return nil, fault.New(fault.ManifestInvalid, "%s", refusalOf(source, err).Error())
			}
		}
		fields.Set(field.Name, v)
	}
	return fields, nil
}

// admitNeed is the last step for every fulfilment, wherever its values came from. It makes secrets of the
// sensitive fields, creates a durable directory, and checks the shape of a generated secret.
func (in *inputResolver) admitNeed(need *Need) error {
	for _, field := range need.kind.NeedType.Fields {
		if field.Sensitive {
			in.addSecret(need.Fields.At(field.Name))
		}
	}
	if in.host.Rehearsal != nil {
		return nil
	}
	if need.kind.ID == program.DurableDirectory {
		return in.prepareDirectory(need)
	}
	return checkGenerated(need)
}

// addSecret makes a secret of a value's text, which covers a URL too.
func (in *inputResolver) addSecret(v any) {
	if text, err := value.Text(v); err == nil && v != nil {
		in.secrets.Add(text)
	}
}
