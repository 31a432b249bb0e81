package sqlite

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/declared"
)

// refusal is a failure as SQLite words it.
type refusal struct {
	code    sqlite3.ExtendedErrorCode
	message string
}

func (r *refusal) Error() string { return r.message }

// describe returns the error that manifests see for a statement's failure.
//
// SQLite names only a CHECK and an index on expressions. For other constraints the name is looked up, and one
// without any gets the name that PostgreSQL would give it, so that a manifest can serve both. A look-up
// that fails leaves the name out.
func (d *database) describe(ctx context.Context, err error, statement sql.Statement) error {
	refused, found := errors.AsType[*refusal](err)
	if !found {
		return err
	}
	_, subject, _ := strings.Cut(refused.message, "constraint failed: ")
	var violation sql.Violation
	switch {
	case refused.code == sqlite3.CONSTRAINT_CHECK:
		violation = sql.Violation{Sort: sql.Check, Constraint: subject}
	case refused.code == sqlite3.CONSTRAINT_NOTNULL:
		violation.Sort = sql.NotNull
		violation.Table, violation.Column, _ = strings.Cut(subject, ".")
	case slices.Contains([]sqlite3.ExtendedErrorCode{sqlite3.CONSTRAINT_UNIQUE, sqlite3.CONSTRAINT_PRIMARYKEY, sqlite3.CONSTRAINT_ROWID}, refused.code):
		violation = d.findUnique(ctx, subject, refused.code != sqlite3.CONSTRAINT_UNIQUE)
	// ON DELETE RESTRICT has the code of a trigger.
	case refused.code.Code() == sqlite3.CONSTRAINT && refused.message == "FOREIGN KEY constraint failed":
		violation = d.findForeignKey(ctx, statement)
	default:
		return sql.Refusal(refused.message, statement.Args)
	}
	return violation.Failure(refused.message)
}

// findUnique takes "index 'name'" or "table.a, table.b".
func (d *database) findUnique(ctx context.Context, subject string, primary bool) sql.Violation {
	violation := sql.Violation{Sort: sql.Unique}
	if index, named := strings.CutPrefix(subject, "index '"); named {
		violation.Constraint = strings.TrimSuffix(index, "'")
		violation.Table = d.lookUpText(ctx, "SELECT tbl_name AS text FROM sqlite_schema WHERE name = ?", violation.Constraint)
		return violation
	}
	violation.Table, subject, _ = strings.Cut(subject, ".")
	columns := strings.Split(subject, ", "+violation.Table+".")
	if primary {
		violation.Constraint = cmp.Or(d.writtenName(ctx, violation.Table, "primary", columns), violation.Table+"_pkey")
		return violation
	}
	index := d.lookUpText(ctx, `
		SELECT i.name AS text FROM pragma_index_list(?) i
		WHERE i."unique" AND i.origin = 'c' AND (SELECT group_concat(name, ',' ORDER BY seqno) FROM pragma_index_info(i.name)) = ?`,
		violation.Table, strings.Join(columns, ","))
	violation.Constraint = cmp.Or(index, d.writtenName(ctx, violation.Table, "unique", columns), defaultName(violation.Table, columns, "key"))
	return violation
}

func defaultName(table string, columns []string, suffix string) string {
	return table + "_" + strings.Join(columns, "_") + "_" + suffix
}

func (d *database) lookUpText(ctx context.Context, query string, args ...any) string {
	rows, err := declared.Read[struct{ Text string }](ctx, d, query, args...)
	if err != nil || len(rows) == 0 {
		return ""
	}
	return rows[0].Text
}

const identifier = "(\"[^\"]+\"|`[^`]+`|\\[[^\\]]+\\]|\\w+)"

var (
	// Each finds a named constraint: of the table, with its columns after it, and of the column before it.
	tableConstraint  = lazy.Regexp(`(?i)\bCONSTRAINT\s+` + identifier + `\s+(PRIMARY|UNIQUE|FOREIGN)(?:\s+KEY)?\s*\(([^)]*)\)`)
	columnConstraint = lazy.Regexp(`(?i)[(,]\s*` + identifier + `\s(?:[^,()]|\([^()]*\))*?\bCONSTRAINT\s+` + identifier + `\s+(PRIMARY|UNIQUE|REFERENCES)\b`)
)

// writtenName finds a constraint's name in the CREATE TABLE, the only place where SQLite keeps it.
func (d *database) writtenName(ctx context.Context, table, keyword string, columns []string) string {
	unquote := func(name string) string { return strings.Trim(strings.TrimSpace(name), "\"`[]") }
	matches := func(written, list string) bool {
		written = strings.Replace(strings.ToLower(written), "references", "foreign", 1)
		return written == keyword && slices.EqualFunc(strings.Split(list, ","), columns, func(a, b string) bool { return strings.EqualFold(unquote(a), b) })
	}
	definition := d.lookUpText(ctx, "SELECT sql AS text FROM sqlite_schema WHERE type = 'table' AND name = ?", table)
	for _, found := range tableConstraint().FindAllStringSubmatch(definition, -1) {
		if matches(found[2], found[3]) {
			return unquote(found[1])
		}
	}
	for _, found := range columnConstraint().FindAllStringSubmatch(definition, -1) {
		if matches(found[3], found[1]) {
			return unquote(found[2])
		}
	}
	return ""
}
