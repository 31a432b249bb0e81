package analysis_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheRulesOfALargeSchemaStayWithinTheirBudget(t *testing.T) {
	var tables strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&tables, "  - { kind: SQLite.Table, table: t%d, columns: { id: { type: integer } } }\n", i)
	}
	assert.Empty(t, check(t, filesOf(`kind: Telo.Application
metadata: { name: Large }
imports: { SQLite: builtin:sqlite }
---
kind: SQLite.Schema
metadata: { name: schema }
connection: { kind: SQLite.Connection }
tables:
`+tables.String()), nil))
}
