package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/declared"
)

var _ declared.Catalogue = engine{}

func (e engine) InspectEnum(ctx context.Context, session sql.Session, name string) ([]string, bool, error) {
	types, err := declared.Read[struct{ Labels []string }](ctx, session, `
		SELECT ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) AS labels
		FROM pg_type t WHERE t.oid = to_regtype($1) AND t.typtype = 'e'`, e.Qualify(name))
	if err != nil || len(types) == 0 {
		return nil, false, err
	}
	return types[0].Labels, true, nil
}

func (e engine) CreateEnum(enum *declared.Enum) string {
	labels := make([]string, len(enum.Values))
	for i, label := range enum.Values {
		labels[i] = quoteText(label)
	}
	return "CREATE TYPE " + e.Qualify(enum.TypeName) + " AS ENUM (" + strings.Join(labels, ", ") + ")"
}

// ExtendEnum puts each new value where it is declared, because an enum sorts in the order of its values.
func (e engine) ExtendEnum(enum *declared.Enum, live []string) []string {
	var statements []string
	for i, label := range enum.Values {
		if slices.Contains(live, label) {
			continue
		}
		statement := "ALTER TYPE " + e.Qualify(enum.TypeName) + " ADD VALUE " + quoteText(label)
		if next := slices.IndexFunc(enum.Values[i:], func(later string) bool { return slices.Contains(live, later) }); next >= 0 {
			statement += " BEFORE " + quoteText(enum.Values[i+next])
		}
		statements = append(statements, statement)
	}
	return statements
}

func (engine) HasExtension(ctx context.Context, session sql.Session, name string) (bool, error) {
	found, err := declared.Read[struct{}](ctx, session, "SELECT 1 FROM pg_extension WHERE extname = $1", name)
	return len(found) > 0, err
}

func (e engine) CreateExtension(name string) string {
	return "CREATE EXTENSION IF NOT EXISTS " + sql.Quote(name) + " SCHEMA " + sql.Quote(e.namespace)
}

// Enter puts the namespace last in the search path, where it changes the meaning of no name that has one.
func (e engine) Enter(ctx context.Context, session sql.Session) error {
	_, err := session.Execute(ctx, sql.Statement{Args: []any{e.namespace},
		Text: "SELECT set_config('search_path', concat_ws(', ', nullif(current_setting('search_path'), ''), quote_ident($1)), true)"})
	return err
}
