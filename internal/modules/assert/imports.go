package assert

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type moduleContext struct {
	kernel.NoInit
	r        *kernel.Resource
	expected *value.Map
}

func newModuleContext(_ context.Context, r *kernel.Resource, config struct{ Resources *value.Map }) (kernel.Instance, error) {
	return &moduleContext{r: r, expected: config.Resources}, nil
}

func (m *moduleContext) Run(context.Context) error {
	v := newVerdict(m.r, "ModuleContext")
	for _, alias := range m.expected.Keys() {
		if m.r.Declaration().Block.Module.Imports[alias] == nil {
			v.fail("import alias '%s' not found", alias)
			continue
		}
		for _, section := range []string{"variables", "secrets"} {
			if err := m.check(v, alias, section); err != nil {
				return err
			}
		}
	}
	return v.announce()
}

func (m *moduleContext) check(v *verdict, alias, section string) error {
	actual, err := m.supplied(alias, section)
	if err != nil {
		return err
	}
	for name, expected := range m.expected.Map(alias).Map(section).All() {
		path := "resources." + alias + "." + section + "." + name
		switch {
		case actual.Has(name) && value.Equal(actual.At(name), expected):
			v.pass("%s", path)
		case section == "secrets":
			v.fail("%s: value mismatch", path)
		default:
			v.fail("%s: expected %s, got %s", path, v.show(expected), v.show(actual.At(name)))
		}
	}
	return nil
}

// supplied reads resources.<alias>.<section>, as an expression would.
func (m *moduleContext) supplied(alias, section string) (*value.Map, error) {
	current, _ := m.r.Scope().Lookup("resources")
	for _, name := range []string{alias, section} {
		object, readable := current.(value.Object)
		if !readable {
			return value.NewMap(0), nil
		}
		var err error
		if current, _, err = object.Field(name); err != nil {
			return nil, err
		}
	}
	values, _ := current.(*value.Map)
	return values, nil
}
