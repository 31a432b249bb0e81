package declared

import (
	"errors"
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// change is what one object needs.
type change struct {
	object
	statements []string
}

// removal is an object that is no longer declared. Nothing is done to it but to record that.
type removal struct {
	object
	definition string
}

// plan is the difference between the declaration and the database. Making it changes nothing.
type plan struct {
	engine Engine
	// declared is this run's declaration, and owned the last run's.
	declared, owned snapshot
	buried          []tombstone
	// spelled holds the declared objects, folded.
	spelled map[object]bool

	changes []change
	// validations test old rows against the checks that an earlier run added without that.
	validations []change
	// retained holds the values of enums that the database has, and the declaration does not.
	retained      []string
	refusals      []string
	removals      []removal
	retiredChecks []object
	inertRenames  []string
}

func (p *plan) add(o object, statements []string, refusal error) {
	if refusal != nil {
		p.refusals = append(p.refusals, fmt.Sprintf("%s: %v", o.path(), refusal))
	} else if len(statements) > 0 {
		p.changes = append(p.changes, change{o, statements})
	}
}

// ordered returns the changes so that whatever one builds on comes before it.
func (p *plan) ordered() []change {
	phases := []string{enumKind, tableKind, columnKind, indexKind, checkKind, foreignKeyKind}
	return slices.SortedStableFunc(slices.Values(p.changes), func(a, b change) int {
		return slices.Index(phases, a.kind) - slices.Index(phases, b.kind)
	})
}

func (p *plan) compare(table *Table, live *LiveTable) {
	if live == nil {
		p.add(object{kind: tableKind, table: table.Name}, []string{p.engine.CreateTable(table)}, p.renamedAway(table.Name))
	} else {
		for _, column := range table.Columns {
			p.compareColumn(object{columnKind, table.Name, column.Name}, column, live)
			p.followRename(table.Name, column, live)
		}
		p.compareChecks(table, live)
	}
	for _, index := range table.Indexes {
		p.compareIndex(object{indexKind, table.Name, index.Name}, index, live)
	}
	for _, key := range table.ForeignKeys {
		statements, refusal := p.engine.SetForeignKey(table.Name, live, key)
		p.add(object{foreignKeyKind, table.Name, key.Name}, statements, refusal)
	}
}

// redeclared reports whether any of the fields of an object differs from the last declaration.
func (p *plan) redeclared(o object, fields ...string) bool {
	before, now := p.owned.definition(o.key()), p.declared.definition(o.key())
	return before != nil && slices.ContainsFunc(fields, func(field string) bool { return !value.Equal(before.At(field), now.At(field)) })
}

func (p *plan) compareColumn(o object, column Column, live *LiveTable) {
	if existing, found := live.Columns[p.engine.Fold(column.Name)]; found {
		edit := Edit{NewDefault: p.redeclared(o, "default", "defaultExpression"), LeftEnum: column.Enum == nil && p.redeclared(o, "enum")}
		statements, refusal := p.engine.AlterColumn(o.table, existing, column, edit)
		p.add(o, statements, refusal)
		if column.Enum != nil {
			p.noteRetained(column.Enum, existing.Values)
		}
		return
	}
	statements, refusal := p.addColumn(o.table, column, live)
	p.add(o, statements, refusal)
}

// addColumn renames by copying, so that a version that still runs keeps its column.
func (p *plan) addColumn(table string, column Column, live *LiveTable) ([]string, error) {
	statements := []string{"ALTER TABLE " + p.engine.Qualify(table) + " ADD COLUMN " + p.engine.ColumnDefinition(column)}
	if source, renamed := live.Columns[p.engine.Fold(column.RenamedFrom)]; renamed {
		if err := p.engine.CheckCopy(source, column); err != nil {
			return nil, fmt.Errorf("renamedFrom '%s': %w", column.RenamedFrom, err)
		}
		from := sql.Quote(column.RenamedFrom)
		update := "UPDATE " + p.engine.Qualify(table) + " SET " + sql.Quote(column.Name) + " = " + from
		if !column.Nullable {
			update += " WHERE " + from + " IS NOT NULL"
		}
		statements = append(statements, update)
	}
	if !column.Nullable && !column.HasDefault() {
		return nil, errors.New("a column that is NOT NULL with no default cannot be added to an existing table; give it a default, or make it nullable")
	}
	return statements, nil
}

func (p *plan) followRename(table string, column Column, live *LiveTable) {
	source := object{columnKind, table, column.RenamedFrom}
	if _, present := live.Columns[p.engine.Fold(source.name)]; present {
		p.remove(source)
	} else if source.name != "" && !p.isBuried(source) {
		p.inertRenames = append(p.inertRenames, fmt.Sprintf("%s (renamedFrom %s)", object{columnKind, table, column.Name}, source.name))
	}
}

func (p *plan) compareIndex(o object, index Index, live *LiveTable) {
	statements := []string{index.Create(p.engine.Qualify(o.table))}
	if live != nil {
		if existing, found := live.Indexes[p.engine.Fold(index.Name)]; found {
			sameColumns := slices.EqualFunc(existing.Columns, index.Columns, func(a, b string) bool { return p.engine.Fold(a) == p.engine.Fold(b) })
			if sameColumns && existing.Unique == index.Unique && !p.redeclared(o, "options") {
				return
			}
			statements = slices.Insert(statements, 0, "DROP INDEX "+p.engine.Qualify(index.Name))
		}
	}
	p.add(o, statements, nil)
}

// compareChecks drops a check that is no longer declared at once, since that loses nothing.
func (p *plan) compareChecks(table *Table, live *LiveTable) {
	for _, o := range p.retiredChecks {
		if _, present := live.Checks[p.engine.Fold(o.name)]; present && p.engine.Fold(o.table) == p.engine.Fold(table.Name) {
			statements, refusal := p.engine.DropCheck(table.Name, o.name)
			p.add(o, statements, refusal)
		}
	}
	for _, check := range table.Checks {
		o := object{checkKind, table.Name, check.Name}
		recorded := p.owned.Has(o.key()) && !p.redeclared(o, "expression")
		statements, refusal := p.engine.SetCheck(table.Name, live, check, recorded)
		if len(statements) == 0 && live.Checks[p.engine.Fold(check.Name)].Unvalidated {
			statements = []string{"ALTER TABLE " + p.engine.Qualify(table.Name) + " VALIDATE CONSTRAINT " + sql.Quote(check.Name)}
			if check.Deferred() {
				p.validations = append(p.validations, change{o, statements})
				continue
			}
		}
		p.add(o, statements, refusal)
	}
}

// findRemovals notes what the last run declared and this one does not. A table stands for its parts.
func (p *plan) findRemovals() {
	p.spelled = map[object]bool{}
	for _, key := range p.declared.Keys() {
		p.spelled[p.fold(p.declared.object(key))] = true
	}
	for _, key := range p.owned.Keys() {
		switch o := p.owned.object(key); {
		case p.isDeclared(o) || (o.isPart() && !p.isDeclared(o.whole())):
		case o.kind == checkKind:
			p.retiredChecks = append(p.retiredChecks, o)
		default:
			p.remove(o)
		}
	}
}

func (p *plan) remove(o object) {
	if p.isDeclared(o) || p.isBuried(o) || slices.ContainsFunc(p.removals, func(known removal) bool { return known.object == o }) {
		return
	}
	definition := p.owned.Text(o.key())
	if definition == "" {
		definition = fmt.Sprintf(`{"name":%q}`, o.name)
	}
	p.removals = append(p.removals, removal{o, definition})
}

func (p *plan) isDeclared(o object) bool {
	return p.spelled[p.fold(o)]
}

// fold keeps a name that only changed its spelling from counting as removed. The name of a seed row holds
// its values, which are no identifiers.
func (p *plan) fold(o object) object {
	if o.kind != seedRowKind {
		o.name = p.engine.Fold(o.name)
	}
	o.table = p.engine.Fold(o.table)
	return o
}

func (p *plan) isBuried(o object) bool {
	return slices.ContainsFunc(p.buried, func(t tombstone) bool { return t.object() == o })
}
