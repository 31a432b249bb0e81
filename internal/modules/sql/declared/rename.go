package declared

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// renaming is a table or an enum, with its `renamedFrom`.
type renaming struct {
	object
	from string
}

func (r renaming) renames(engine Engine) bool {
	return r.from != "" && engine.Fold(r.from) != engine.Fold(r.table)
}

// rename renames tables and enums in place, and their history with them. It comes before all migrations, so
// that one which names a table is right whether or not the database is new.
func (p *pass) rename(ctx context.Context) error {
	for _, r := range p.wholes() {
		if !r.renames(p.engine) {
			continue
		}
		if err := p.renameOne(ctx, r); err != nil {
			return fmt.Errorf("%s cannot be renamed from '%s': %w", r.object, r.from, err)
		}
	}
	return nil
}

func (p *pass) renameOne(ctx context.Context, r renaming) error {
	source := object{kind: r.kind, table: r.from}
	hasSource, err := p.exists(ctx, source)
	if err != nil {
		return err
	}
	hasTarget, err := p.exists(ctx, r.object)
	if err != nil {
		return err
	}
	owned, err := p.ledger.owns(ctx, source)
	switch {
	case err != nil:
		return err
	case hasSource && hasTarget:
		return errors.New("the database has both; drop the one that is not wanted, or remove 'renamedFrom'")
	case hasTarget:
		p.inert = append(p.inert, fmt.Sprintf("%s (renamedFrom %s)", r.object, r.from))
		return nil
	case !hasSource:
		return nil
	case !owned:
		return errors.New("this schema has never declared that one; declare it under its old name for one run, or rename it by hand")
	}
	if err := p.apply(ctx, []change{{r.object, p.renameStatements(r)}}); err != nil {
		return err
	}
	return p.ledger.rename(ctx, source, r.table)
}

func (p *pass) renameStatements(r renaming) []string {
	rest := p.engine.Qualify(r.from) + " RENAME TO " + sql.Quote(r.table)
	if r.kind == tableKind {
		return []string{"ALTER TABLE " + rest}
	}
	if _, has := p.engine.(Catalogue); has {
		return []string{"ALTER TYPE " + rest}
	}
	return nil
}

// exists asks the history about an enum that has nothing of its own in the database.
func (p *pass) exists(ctx context.Context, o object) (bool, error) {
	if o.kind == tableKind {
		live, err := p.engine.Inspect(ctx, p.session, o.table)
		return live != nil, err
	}
	if catalogue, has := p.engine.(Catalogue); has {
		_, exists, err := catalogue.InspectEnum(ctx, p.session, o.table)
		return exists, err
	}
	owned, err := p.ledger.lastDeclared(ctx)
	return owned.Has(o.key()), err
}

// renamedAway keeps a release from before a rename from making an empty table, and serving from that.
func (p *plan) renamedAway(table string) error {
	for _, key := range p.owned.Keys() {
		if o := p.owned.object(key); o.kind == tableKind && !p.isDeclared(o) && p.owned.definition(key).Text("renamedFrom") == table {
			return fmt.Errorf("a later release has renamed the table to '%[1]s'; to go back, give it 'renamedFrom: %[1]s'", o.table)
		}
	}
	return nil
}

func (l *ledger) belongsTo(o, whole object) bool {
	return o.whole().kind == whole.kind && l.engine.Fold(o.table) == l.engine.Fold(whole.table)
}

// owns reports whether the last declaration had a table or an enum, or it is waiting to be dropped.
func (l *ledger) owns(ctx context.Context, whole object) (bool, error) {
	owned, err := l.lastDeclared(ctx)
	if err != nil {
		return false, err
	}
	buried, err := l.buried(ctx)
	return slices.ContainsFunc(owned.Keys(), func(key string) bool { return l.belongsTo(owned.object(key), whole) }) ||
		slices.ContainsFunc(buried, func(t tombstone) bool { return l.belongsTo(t.object(), whole) }), err
}

// rename moves what the history says of a table or an enum, and of its parts, to a new name.
func (l *ledger) rename(ctx context.Context, source object, name string) error {
	if err := l.renameDeclared(ctx, source, name); err != nil {
		return err
	}
	buried, err := l.buried(ctx)
	if err != nil {
		return err
	}
	for _, t := range buried {
		if !l.belongsTo(t.object(), source) {
			continue
		}
		// Whatever was buried under the new name is gone from the database.
		moved := object{t.Kind, name, t.Name}
		if err := l.forget(ctx, moved); err != nil {
			return err
		}
		changes := value.MapOf("object_key", moved.key(), "table_name", name)
		if err := l.execute(ctx, l.dialect.Update(l.tombstones, changes, value.MapOf("object_key", t.object().key()))); err != nil {
			return err
		}
	}
	return nil
}

func (l *ledger) renameDeclared(ctx context.Context, source object, name string) error {
	owned, err := l.lastDeclared(ctx)
	if err != nil {
		return err
	}
	renamed := value.NewMap(owned.Len())
	for key, definition := range owned.All() {
		o := owned.object(key)
		if l.belongsTo(o, source) {
			o.table = name
			if !o.isPart() {
				field := map[string]string{tableKind: "name", enumKind: "typeName"}[o.kind]
				if definition, err = encodeDefinition(owned.definition(key).With(field, name).With("renamedFrom", source.table)); err != nil {
					return err
				}
			}
		}
		renamed.Set(o.key(), definition)
	}
	encoded, err := value.AppendJSON(nil, renamed)
	if err != nil {
		return err
	}
	return l.execute(ctx, l.dialect.Compose([]string{
		"UPDATE " + l.versions + " SET declaration = ", " WHERE sequence = (SELECT max(sequence) FROM " + l.versions + ")",
	}, string(encoded)))
}
