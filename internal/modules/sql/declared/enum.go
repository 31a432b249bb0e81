package declared

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Enum is the instance of a declared set of values.
type Enum struct {
	kernel.NoInit
	TypeName, RenamedFrom string
	// BaseType is set on an engine that has no named types.
	BaseType string
	Values   []string
}

// NewEnum is the controller of an engine's Enum kind.
func NewEnum(_ context.Context, r *kernel.Resource) (kernel.Instance, error) {
	enum := &Enum{}
	if err := value.Decode(r.Config(), enum); err != nil {
		return nil, err
	}
	if len(slices.Compact(slices.Sorted(slices.Values(enum.Values)))) < len(enum.Values) {
		return nil, fmt.Errorf("the enum '%s' has a value twice", enum.TypeName)
	}
	return enum, nil
}

// Snapshot lets expressions read the enum's name and values.
func (e *Enum) Snapshot() (*value.Map, error) {
	return value.MapOf("typeName", e.TypeName, "values", value.List(e.Values)), nil
}

// reconcileEnums has a transaction of its own, because a value cannot be used in the one that adds it. It
// compares everything, so that a refusal elsewhere leaves the enums as they are too.
func (p *pass) reconcileEnums(ctx context.Context) error {
	if _, has := p.engine.(Catalogue); !has || len(p.enums) == 0 {
		return nil
	}
	return p.locked(p.compare, func(ctx context.Context) error {
		return p.apply(ctx, slices.DeleteFunc(p.plan.ordered(), func(c change) bool { return c.kind != enumKind }))
	})(ctx)
}

func (p *pass) compareEnums(ctx context.Context) error {
	catalogue, has := p.engine.(Catalogue)
	if !has {
		return nil
	}
	for _, enum := range p.enums {
		o := object{kind: enumKind, table: enum.TypeName}
		switch live, exists, err := catalogue.InspectEnum(ctx, p.session, enum.TypeName); {
		case err != nil:
			return err
		case exists:
			p.plan.add(o, catalogue.ExtendEnum(enum, live), nil)
			p.plan.noteRetained(enum, live)
		default:
			p.plan.add(o, []string{catalogue.CreateEnum(enum)}, nil)
		}
	}
	return nil
}

// noteRetained finds the values that are no longer declared. To drop one would rewrite every table that has it.
func (p *plan) noteRetained(enum *Enum, live []string) {
	for _, label := range live {
		if name := enum.TypeName + "." + label; !slices.Contains(enum.Values, label) && !slices.Contains(p.retained, name) {
			p.retained = append(p.retained, name)
		}
	}
}

// dropEnum is refused by the database while a column has the type.
func (p *pass) dropEnum(ctx context.Context, name string) error {
	if _, has := p.engine.(Catalogue); !has {
		return nil
	}
	return p.session.Script(ctx, "DROP TYPE IF EXISTS "+p.engine.Qualify(name))
}

// installExtensions leaves one that the database has where it is.
func (p *pass) installExtensions(ctx context.Context) error {
	catalogue, has := p.engine.(Catalogue)
	if !has {
		return nil
	}
	for _, name := range p.Extensions {
		installed, err := catalogue.HasExtension(ctx, p.session, name)
		if err == nil && !installed {
			err = p.apply(ctx, []change{{object{kind: extensionKind, table: name}, []string{catalogue.CreateExtension(name)}}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// refuseExtension returns why an extension that is still installed is not dropped.
func (p *pass) refuseExtension(ctx context.Context, name string) error {
	catalogue, has := p.engine.(Catalogue)
	if !has {
		return nil
	}
	installed, err := catalogue.HasExtension(ctx, p.session, name)
	if installed {
		return errors.New("an extension serves the whole database, so others may need it; drop it by hand")
	}
	return err
}
