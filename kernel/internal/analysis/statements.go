package analysis

import (
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// checkStatements finds the free text of a request in the SQL that a call runs.
func (v visit) checkStatements(o outcome) {
	switch {
	case v.in.isOneOf("sql/Query", "sql/Command"):
		v.checkStatement(o.inputs.Field("sql"))
		v.checkStatement(o.config.Field("inputs").Field("sql"))
	case v.in.isOneOf("sql/Selection"):
		v.checkClause(o.config.Field("where").Member())
		v.checkClause(o.config.Field("having").Member())
	}
}

// checkClause checks a selection's clause, in which only `sql` is neither quoted nor bound.
func (v visit) checkClause(clause *expr.Taint) {
	if clause.FreeText() == nil || !v.spend(clause.Size()) {
		return
	}
	if statement := clause.Field("sql"); statement.FreeText() != nil {
		v.checkStatement(statement)
		return
	}
	v.checkClause(expr.Either(clause.Field("not"), clause.Field("and").Member(), clause.Field("or").Member()))
}

func (v visit) checkStatement(statement *expr.Taint) {
	if origin := statement.FreeText(); origin != nil && v.isFirstAt(origin.At) {
		v.about(v.in.subject, everywhere).fixedBy(tagged(origin.Source)).fail("SQL_INJECTION", origin.At,
			"free text from %s becomes part of the statement, so a client can run its own SQL; write the statement with `!sql`, "+
				"which binds each value, or give a name that cannot be bound an `enum` in the request's schema", origin.Name)
	}
}

var quotedHole = lazy.Regexp(`'(\$\{\{[^}]*\}\})'`)

// tagged returns a statement as `!sql` would have it, if each of its expressions is a whole string literal.
func tagged(source string) string {
	holes := strings.Count(source, "${{")
	if holes == 0 || len(quotedHole().FindAllString(source, -1)) < holes || strings.ContainsAny(source, "\"\\\n") {
		return ""
	}
	return `!sql "` + quotedHole().ReplaceAllString(source, "$1") + `"`
}

// sqlText matches the strings, quoted names and comments of a statement. A hole is written as NUL in it.
var sqlText = lazy.Regexp(`(?s)'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/`)

// checkParameters finds an expression of a `!sql` statement that stands in quotes, where the database
// takes its placeholder for text.
func (c *checker) checkParameters(p *place, e *program.Expr) {
	statement := strings.Join(e.Fragments, "\x00")
	// Escapes and dollar quotes differ between databases.
	if strings.Contains(statement, `\'`) || strings.Contains(statement, "$") {
		return
	}
	for _, text := range sqlText().FindAllString(statement, -1) {
		if (text[0] == '\'' || text[0] == '"') && strings.Contains(text, "\x00") {
			c.about(p.owner, 0).fixedBy(tagged(e.Source)).fail("SQL_PARAMETER_QUOTED", e.At,
				"!sql at '%s' has an expression inside quotes, where no value can be bound; drop the quotes, as in `LIKE ${{ '%%' + name + '%%' }}`", p)
			return
		}
	}
}
