package sqlite

import (
	"context"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/declared"
)

func (e engine) Inspect(ctx context.Context, session sql.Session, table string) (*declared.LiveTable, error) {
	columns, err := declared.Read[struct {
		Name, Type, Default           string
		Required, Defaulted, Position int
	}](ctx, session, `
		SELECT name, lower(type) AS type, "notnull" AS required, pk AS position, dflt_value AS "default",
			coalesce(upper(dflt_value), 'NULL') <> 'NULL' AS defaulted
		FROM pragma_table_xinfo(?)`, table)
	if err != nil || len(columns) == 0 {
		return nil, err
	}
	live := &declared.LiveTable{Columns: map[string]declared.LiveColumn{}, Indexes: map[string]declared.Index{}}
	for _, c := range columns {
		isKey := c.Position > 0
		live.Columns[e.Fold(c.Name)] = declared.LiveColumn{
			Type: c.Type, Nullable: c.Required == 0 && !isKey, HasDefault: c.Defaulted == 1, Default: c.Default, PrimaryKey: isKey,
		}
	}
	if err := e.inspectIndexes(ctx, session, table, live); err != nil {
		return nil, err
	}
	if err := inspectChecks(ctx, session, table, live); err != nil {
		return nil, err
	}
	live.ForeignKeys, err = inspectForeignKeys(ctx, session, table)
	return live, err
}

func (e engine) inspectIndexes(ctx context.Context, session sql.Session, table string, live *declared.LiveTable) error {
	indexes, err := declared.Read[struct {
		Name, Origin    string
		Unique, Partial int
	}](ctx, session, "SELECT * FROM pragma_index_list(?) WHERE origin <> 'pk'", table)
	if err != nil {
		return err
	}
	for _, row := range indexes {
		columns, err := declared.Read[struct{ Name string }](ctx, session, "SELECT name FROM pragma_index_info(?) ORDER BY seqno", row.Name)
		if err != nil {
			return err
		}
		index := declared.Index{Name: e.Fold(row.Name), Unique: row.Unique == 1}
		for _, column := range columns {
			index.Columns = append(index.Columns, e.Fold(column.Name))
		}
		live.AddIndex(index, row.Origin == "u", row.Partial == 1)
	}
	return nil
}

// inspectForeignKeys takes a key that names no columns of its target as one to the primary key.
func inspectForeignKeys(ctx context.Context, session sql.Session, table string) ([]declared.ForeignKey, error) {
	rows, err := declared.Read[struct {
		declared.ForeignKey
		Seq      int
		From, To string
	}](ctx, session, `
		SELECT k.seq, k."table" AS target, k.on_delete AS onDelete, k.on_update AS onUpdate, k."from",
			coalesce(k."to", (SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1)) AS "to"
		FROM pragma_foreign_key_list(?) k ORDER BY k.id, k.seq`, table)
	var keys []declared.ForeignKey
	for _, row := range rows {
		if row.Seq == 0 {
			keys = append(keys, row.ForeignKey)
		}
		key := &keys[len(keys)-1]
		key.Columns, key.TargetColumns = append(key.Columns, row.From), append(key.TargetColumns, row.To)
	}
	return keys, err
}
