package declared

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// seeds are the rows that a table is declared to hold.
type seeds struct {
	key []string
	// rows holds each row under the name that the history has for it, such as `code="pl",year=2020`.
	rows *value.Map
}

func (t *Table) readSeeds(written *value.Map) error {
	fields := struct {
		Key  []string
		Rows []*value.Map
		When bool
	}{When: true}
	if err := value.Decode(written, &fields); err != nil || !fields.When {
		return err
	}
	t.seeds = seeds{key: fields.Key, rows: value.NewMap(len(fields.Rows))}
	for i, row := range fields.Rows {
		for name := range row.All() {
			if column, declared := t.Column(name); !declared || column.Internal {
				return fmt.Errorf("row %d sets '%s', which is not among the table's 'columns'", i+1, name)
			}
		}
		name, err := t.seeds.nameOf(row)
		if err != nil {
			return fmt.Errorf("row %d: %w", i+1, err)
		}
		if t.seeds.rows.Has(name) {
			return fmt.Errorf("row %d has the same key as an earlier one", i+1)
		}
		t.seeds.rows.Set(name, row)
	}
	return nil
}

func (s seeds) nameOf(row *value.Map) (string, error) {
	parts := make([]string, len(s.key))
	for i, column := range s.key {
		if !row.Has(column) {
			return "", fmt.Errorf("it has no value for '%s', which is part of the key", column)
		}
		text, err := value.AppendJSON([]byte(column+"="), row.At(column))
		if err != nil {
			return "", err
		}
		parts[i] = string(text)
	}
	return strings.Join(parts, ","), nil
}

// parseSeedName returns the key that nameOf wrote.
func parseSeedName(name string) (*value.Map, error) {
	key := value.NewMap(1)
	for rest := name; rest != "" || key.Len() == 0; {
		column, text, _ := strings.Cut(rest, "=")
		var raw json.RawMessage
		if err := json.NewDecoder(strings.NewReader(text)).Decode(&raw); err != nil {
			return nil, fmt.Errorf("the key of the seed row is damaged: %w", err)
		}
		parsed, err := value.ParseJSON(raw)
		if err != nil {
			return nil, err
		}
		key.Set(column, parsed)
		rest = strings.TrimPrefix(text[len(raw):], ",")
	}
	return key, nil
}

func (s seeds) keyOf(row *value.Map) *value.Map {
	key := value.NewMap(len(s.key))
	for _, column := range s.key {
		key.Set(column, row.At(column))
	}
	return key
}

// sow writes the seeds of all tables.
func (p *pass) sow(ctx context.Context) error {
	for _, table := range parentsFirst(p.tables) {
		for name := range table.seeds.rows.All() {
			if err := p.sowRow(ctx, table, table.seeds.rows.Map(name)); err != nil {
				return fmt.Errorf("%s: %w", object{seedRowKind, table.Name, name}, err)
			}
		}
	}
	return nil
}

// parentsFirst orders the tables so that each comes after those that it refers to, as far as cycles allow.
func parentsFirst(tables []*Table) []*Table {
	var ordered []*Table
	waiting := make(map[string]*Table, len(tables))
	for _, table := range tables {
		waiting[table.Name] = table
	}
	var visit func(name string)
	visit = func(name string) {
		if table, found := waiting[name]; found {
			delete(waiting, name)
			for _, key := range table.ForeignKeys {
				visit(key.Target)
			}
			ordered = append(ordered, table)
		}
	}
	for _, table := range tables {
		visit(table.Name)
	}
	return ordered
}

// sowRow updates the row, and inserts it if it is missing. The pass holds the lock, so this needs no upsert,
// which would want a unique index on the key and use up a number of an identity column at every start.
func (p *pass) sowRow(ctx context.Context, table *Table, row *value.Map) error {
	dialect, identifier, key := p.connection.Dialect, p.engine.Qualify(table.Name), table.seeds.keyOf(row)
	changes := row.Without(table.seeds.key...)
	for _, column := range table.Columns {
		if column.Identity == "always" {
			changes = changes.Without(column.Name)
		}
	}
	statement := dialect.Update(identifier, changes, key)
	if changes.Len() == 0 {
		statement = dialect.Select(identifier, "1", key)
	}
	if result, err := p.session.Execute(ctx, statement); err != nil || result.Count > 0 {
		return err
	}
	return p.engine.InsertSeed(ctx, p.session, table, row)
}

// dropSeed deletes a row that is no longer declared. It refuses one that others refer to, since the delete
// might cascade.
func (p *pass) dropSeed(ctx context.Context, o object, live *LiveTable) error {
	key, err := parseSeedName(o.name)
	if err != nil {
		return err
	}
	for column := range key.All() {
		if _, present := live.Columns[p.engine.Fold(column)]; !present {
			return nil
		}
	}
	if sown, err := p.isStillSown(ctx, o.table, key); sown || err != nil {
		return err
	}
	if err := p.refuseIfReferred(ctx, o.table, key); err != nil {
		return err
	}
	_, err = p.session.Execute(ctx, p.connection.Dialect.Delete(p.engine.Qualify(o.table), key))
	return err
}

// isStillSown reports whether a row is declared under another key, as it is after `seeds.key` has changed.
func (p *pass) isStillSown(ctx context.Context, name string, oldKey *value.Map) (bool, error) {
	i := slices.IndexFunc(p.tables, func(table *Table) bool { return p.engine.Fold(table.Name) == p.engine.Fold(name) })
	if i < 0 {
		return false, nil
	}
	sown := p.tables[i].seeds
	for row := range sown.rows.All() {
		key := sown.keyOf(sown.rows.Map(row))
		if !value.Equal(key.Merge(oldKey), oldKey.Merge(key)) {
			continue
		}
		result, err := p.session.Execute(ctx, p.connection.Dialect.Select(p.engine.Qualify(name), "1", key.Merge(oldKey)))
		if err != nil || len(result.Rows) > 0 {
			return err == nil, err
		}
	}
	return false, nil
}

func (p *pass) refuseIfReferred(ctx context.Context, table string, key *value.Map) error {
	dialect := p.connection.Dialect
	// The lock keeps others from starting to refer to the row between this look and the delete.
	if _, err := p.session.Execute(ctx, dialect.Locking(dialect.Select(p.engine.Qualify(table), "1", key))); err != nil {
		return err
	}
	referrers, err := p.engine.Referrers(ctx, p.session, table)
	if err != nil {
		return err
	}
	for _, referrer := range referrers {
		statement := dialect.Select(p.engine.Qualify(table), sql.QuoteAll(referrer.TargetColumns), key)
		statement.Text = "SELECT 1 FROM " + referrer.Table + " WHERE (" + sql.QuoteAll(referrer.Columns) + ") IN (" + statement.Text + ") LIMIT 1"
		result, err := p.session.Execute(ctx, statement)
		if err != nil {
			return err
		}
		if len(result.Rows) > 0 {
			return fmt.Errorf("a row of %s still refers to it", referrer.Table)
		}
	}
	return nil
}
