package sql

import (
	"context"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/tracing"
)

var operation = lazy.Regexp(`(?i)^\s*(select|insert|update|delete|with|merge|replace|create|alter|drop|call)\b`)

// startSpan opens the span of a statement, if its call is traced. It has the first word and not the text,
// in which a manifest may have written data. The span above it names the resource.
func (c *Connection) startSpan(ctx context.Context, statement Statement) *tracing.Span {
	system := "postgresql"
	if c.Dialect == SQLite {
		system = "sqlite"
	}
	span := tracing.Call(ctx, system)
	if span == nil {
		return nil
	}
	span.Set("db.system.name", system)
	if match := operation().FindStringSubmatch(statement.Text); match != nil {
		span.Name = strings.ToUpper(match[1])
		span.Set("db.operation.name", span.Name)
	}
	return span
}
