package postgres

import (
	"context"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/declared"
)

// In these queries, $1 is the table's identifier.
const (
	columnsQuery = `
SELECT a.attname AS name, NOT a.attnotnull AS nullable, a.atthasdef AS "hasDefault",
	coalesce(element.typname, t.typname)
		|| CASE WHEN coalesce(element.typname, t.typname) IN ('varchar', 'bpchar', 'numeric')
			THEN coalesce(substring(format_type(a.atttypid, a.atttypmod) FROM '[(].*[)]'), '') ELSE '' END
		|| CASE WHEN element.oid IS NULL THEN '' ELSE '[]' END AS type,
	EXISTS (SELECT FROM pg_index i WHERE i.indrelid = a.attrelid AND i.indisprimary AND a.attnum = ANY (i.indkey)) AS "primaryKey"
FROM pg_attribute a
JOIN pg_type t ON t.oid = a.atttypid
LEFT JOIN pg_type element ON element.typarray = t.oid
WHERE a.attrelid = to_regclass($1) AND a.attnum > 0 AND NOT a.attisdropped`

	indexesQuery = `
SELECT c.relname AS name, i.indisunique AS unique, i.indpred IS NOT NULL AS partial,
	EXISTS (SELECT FROM pg_constraint k WHERE k.conindid = i.indexrelid AND k.contype = 'u') AS constrains,
	ARRAY(SELECT coalesce(a.attname::text, '') FROM unnest(i.indkey) WITH ORDINALITY n (attnum, position)
		LEFT JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = n.attnum ORDER BY n.position) AS columns
FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
WHERE i.indrelid = to_regclass($1) AND NOT i.indisprimary`

	// keyColumns selects both sides of the foreign key k.
	keyColumns = `
	ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = k.conrelid AND attnum = ANY (k.conkey)
		ORDER BY array_position(k.conkey, attnum)) AS columns,
	ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = k.confrelid AND attnum = ANY (k.confkey)
		ORDER BY array_position(k.confkey, attnum)) AS "targetColumns"`

	foreignKeysQuery = `
WITH action (code, name) AS (VALUES ('a', 'no action'), ('r', 'restrict'), ('c', 'cascade'), ('n', 'set null'), ('d', 'set default'))
SELECT k.conname AS name, target.relname AS target,
	(SELECT name FROM action WHERE code = k.confdeltype::text) AS "onDelete",
	(SELECT name FROM action WHERE code = k.confupdtype::text) AS "onUpdate",` + keyColumns + `
FROM pg_constraint k JOIN pg_class target ON target.oid = k.confrelid
WHERE k.conrelid = to_regclass($1) AND k.contype = 'f'`

	referrersQuery = `
SELECT k.conrelid::regclass::text AS table,` + keyColumns + `
FROM pg_constraint k WHERE k.confrelid = to_regclass($1) AND k.contype = 'f'`

	checksQuery = `SELECT conname AS name, NOT convalidated AS unvalidated FROM pg_constraint WHERE conrelid = to_regclass($1) AND contype = 'c'`
)

func (e engine) Inspect(ctx context.Context, session sql.Session, table string) (*declared.LiveTable, error) {
	columns, err := declared.Read[struct {
		declared.LiveColumn
		Name string
	}](ctx, session, columnsQuery, e.Qualify(table))
	if err != nil || len(columns) == 0 {
		return nil, err
	}
	live := &declared.LiveTable{Columns: map[string]declared.LiveColumn{}, Indexes: map[string]declared.Index{}}
	for _, column := range columns {
		live.Columns[column.Name] = column.LiveColumn
	}
	indexes, err := declared.Read[struct {
		declared.Index
		Constrains, Partial bool
	}](ctx, session, indexesQuery, e.Qualify(table))
	if err != nil {
		return nil, err
	}
	for _, index := range indexes {
		live.AddIndex(index.Index, index.Constrains, index.Partial)
	}
	checks, err := declared.Read[struct {
		declared.LiveCheck
		Name string
	}](ctx, session, checksQuery, e.Qualify(table))
	if err != nil {
		return nil, err
	}
	live.Checks = make(map[string]declared.LiveCheck, len(checks))
	for _, check := range checks {
		live.Checks[check.Name] = check.LiveCheck
	}
	live.ForeignKeys, err = declared.Read[declared.ForeignKey](ctx, session, foreignKeysQuery, e.Qualify(table))
	return live, err
}

func (e engine) Referrers(ctx context.Context, session sql.Session, table string) ([]declared.Referrer, error) {
	return declared.Read[declared.Referrer](ctx, session, referrersQuery, e.Qualify(table))
}
