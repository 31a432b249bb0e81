package sql

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// applies reports whether a clause says anything: `when` can turn it off, or all those inside it.
func applies(written any) bool {
	clause, _ := written.(*value.Map)
	switch {
	case clause.At("when") == false:
		return false
	case clause.Has("not"):
		return applies(clause.At("not"))
	case clause.List("or") != nil:
		return slices.ContainsFunc(clause.List("or"), applies)
	case clause.List("and") != nil:
		return slices.ContainsFunc(clause.List("and"), applies)
	}
	return true
}

// clauses writes those that apply, the first after lead and the others after separator.
func (b *Builder) clauses(lead, separator string, list []any) error {
	for _, written := range list {
		if !applies(written) {
			continue
		}
		clause, _ := written.(*value.Map)
		b.Write(lead, "(")
		if err := b.clause(clause); err != nil {
			return err
		}
		b.Write(")")
		lead = separator
	}
	return nil
}

func (b *Builder) clause(clause *value.Map) error {
	switch {
	case clause.Has("not"):
		return b.clauses("NOT ", "", []any{clause.At("not")})
	case clause.List("or") != nil:
		return b.clauses("", " OR ", clause.List("or"))
	case clause.List("and") != nil:
		return b.clauses("", " AND ", clause.List("and"))
	case clause.Has("sql"):
		return b.raw(clause)
	case clause.Text("column") != "":
		return b.condition(clause)
	}
	return errors.New("a clause is an object with `column`, `sql`, `not`, or a list under `and` or `or`")
}

func (b *Builder) condition(clause *value.Map) error {
	b.Write(Quote(clause.Text("column")))
	op := clause.Text("op")
	switch op {
	case "is_null":
		b.Write(" IS NULL")
	case "is_not_null":
		b.Write(" IS NOT NULL")
	case "in":
		return b.membership(clause.At("value"))
	default:
		operator := b.Dialect.operator(op)
		if operator == "" {
			return fmt.Errorf("unknown operator '%s'", op)
		}
		if b.Write(" ", operator, " "); clause.Text("ref") != "" {
			b.Write(Quote(clause.Text("ref")))
		} else {
			b.Bind(clause.At("value"))
		}
	}
	return nil
}

func (d Dialect) operator(op string) string {
	if op == "ilike" && d == SQLite {
		return "LIKE" // It ignores case as it is.
	}
	return map[string]string{"eq": "=", "ne": "<>", "lt": "<", "lte": "<=", "gt": ">", "gte": ">=", "like": "LIKE", "ilike": "ILIKE"}[op]
}

func (b *Builder) membership(v any) error {
	members, isList := v.([]any)
	switch {
	case !isList:
		return fmt.Errorf("the operator 'in' takes a list, not %s", value.TypeName(v))
	case b.Dialect == PostgreSQL:
		b.Write(" = ANY(")
		b.Bind(members)
	default:
		b.Write(" IN (")
		b.BindAll(members)
	}
	b.Write(")")
	return nil
}

// numbered finds $1, $2 and so on. It matches quoted text too, so that none is found in there.
var numbered = lazy.Regexp(`'[^']*'|"[^"]*"|\$\d+`)

func (b *Builder) raw(clause *value.Map) error {
	if tagged, isTagged := clause.At("sql").(*program.Statement); isTagged {
		b.Interleave(tagged.Fragments, tagged.Values)
		return nil
	}
	text, bindings, written := clause.Text("sql"), clause.List("bindings"), 0
	for _, match := range numbered().FindAllStringIndex(text, -1) {
		token := text[match[0]:match[1]]
		if token[0] != '$' {
			continue
		}
		position, err := strconv.Atoi(token[1:])
		if err != nil || position < 1 || position > len(bindings) {
			return fmt.Errorf("the clause uses %s, and has %d bindings", token, len(bindings))
		}
		b.Write(text[written:match[0]])
		b.Bind(bindings[position-1])
		written = match[1]
	}
	b.Write(text[written:])
	return nil
}
