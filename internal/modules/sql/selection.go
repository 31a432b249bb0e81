package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type selectionConfig struct {
	placement
	From                string
	Columns             []selectedColumn
	Distinct            bool
	DistinctOn, GroupBy []string
	OrderBy             []struct{ Column, Direction string }
	Where, Having       filter
	Limit, Offset       kernel.Template
}

// selectedColumn is the SQL for one entry of `columns`.
type selectedColumn string

func (s *selectedColumn) DecodeValue(written any) error {
	var entry struct{ Column, Expr, As string }
	if name, isName := written.(string); isName {
		entry.Column = name
	} else if err := value.Decode(written, &entry); err != nil {
		return err
	}
	text := cmp.Or(entry.Expr, entry.Column)
	switch {
	case text == "":
		return errors.New("a column is a name, or an object with `column` or `expr`")
	case entry.Expr == "" && text != "*":
		text = Quote(text)
	}
	if entry.As != "" {
		text += " AS " + Quote(entry.As)
	}
	*s = selectedColumn(text)
	return nil
}

type selection struct {
	kernel.NoInit
	site
	config selectionConfig
	// The parts of the statement that do not depend on the inputs.
	head, grouping, order string
}

func newSelection(_ context.Context, r *kernel.Resource, config selectionConfig) (kernel.Instance, error) {
	at, err := config.resolve(r)
	s := &selection{site: at, config: config, head: config.head(), order: config.order()}
	if len(config.GroupBy) > 0 {
		s.grouping = " GROUP BY " + QuoteAll(config.GroupBy)
	}
	return s, err
}

func (c selectionConfig) head() string {
	distinct := ""
	if c.Distinct {
		distinct = "DISTINCT "
	} else if len(c.DistinctOn) > 0 {
		distinct = "DISTINCT ON (" + QuoteAll(c.DistinctOn) + ") "
	}
	columns := make([]string, len(c.Columns))
	for i, column := range c.Columns {
		columns[i] = string(column)
	}
	return "SELECT " + distinct + cmp.Or(strings.Join(columns, ", "), "*") + " FROM " + Quote(c.From)
}

func (c selectionConfig) order() string {
	var text strings.Builder
	lead := " ORDER BY "
	for _, rule := range c.OrderBy {
		text.WriteString(lead + Quote(rule.Column))
		if rule.Direction == "desc" {
			text.WriteString(" DESC")
		}
		lead = ", "
	}
	return text.String()
}

func (s *selection) Invoke(ctx context.Context, inputs *value.Map) (any, error) {
	if s.connection == nil {
		return nil, errNowhere
	}
	scope := s.resource.Scope().With("inputs", inputs)
	b := &Builder{Dialect: s.connection.Dialect}
	b.Write(s.head)
	if err := writeFilter(ctx, b, " WHERE ", s.config.Where, scope); err != nil {
		return nil, fmt.Errorf("where: %w", err)
	}
	b.Write(s.grouping)
	if err := writeFilter(ctx, b, " HAVING ", s.config.Having, scope); err != nil {
		return nil, fmt.Errorf("having: %w", err)
	}
	b.Write(s.order)
	if err := s.writePage(ctx, b, scope); err != nil {
		return nil, err
	}
	result, err := s.read(ctx, b.Statement())
	return result.Value(), err
}

func writeFilter(ctx context.Context, b *Builder, keyword string, field filter, scope *expr.Scope) error {
	evaluated, err := field.eval(ctx, scope)
	if err != nil {
		return err
	}
	var clauses []any
	if err := value.Decode(evaluated, &clauses); err != nil {
		return err
	}
	return b.clauses(keyword, " AND ", clauses)
}

func (s *selection) writePage(ctx context.Context, b *Builder, scope *expr.Scope) error {
	limit, limitErr := s.config.Limit.Eval(ctx, scope)
	offset, offsetErr := s.config.Offset.Eval(ctx, scope)
	if limit == nil && offset != nil && b.Dialect == SQLite {
		limit = int64(-1) // SQLite takes an offset only after a limit.
	}
	if limit != nil {
		b.Write(" LIMIT ")
		b.Bind(limit)
	}
	if offset != nil {
		b.Write(" OFFSET ")
		b.Bind(offset)
	}
	return cmp.Or(limitErr, offsetErr)
}
