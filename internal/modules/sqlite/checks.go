package sqlite

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/declared"
)

// inspectChecks reads a table's checks from its CREATE TABLE, the only place where SQLite keeps them.
func inspectChecks(ctx context.Context, session sql.Session, table string, live *declared.LiveTable) error {
	rows, err := declared.Read[struct{ Text string }](ctx, session, "SELECT sql AS text FROM sqlite_schema WHERE type = 'table' AND name = ? COLLATE NOCASE", table)
	if err != nil || len(rows) == 0 {
		return err
	}
	live.Checks = map[string]declared.LiveCheck{}
	tokens := tokenize(rows[0].Text)
	for i, token := range tokens {
		if token != "check" || i < 2 {
			continue
		}
		expression := parenthesized(tokens[i+1:])
		if tokens[i-2] == "constraint" {
			live.Checks[tokens[i-1]] = declared.LiveCheck{Expression: spell(expression)}
		}
		name, values := listedValues(expression)
		if column, found := live.Columns[name]; found && column.Values == nil {
			column.Values = values
			live.Columns[name] = column
		}
	}
	return nil
}

var token = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'|"(?:[^"]|"")*"|` + "`[^`]*`" + `|\[[^\]]*\]|[\w\pL]+|\S`)

// tokenize splits SQL so that spellings of one meaning agree: words are folded, names lose their quotes,
// and comments go. Strings stay as they are.
func tokenize(text string) []string {
	var tokens []string
	for _, found := range token.FindAllString(text, -1) {
		switch {
		case strings.HasPrefix(found, "--") || strings.HasPrefix(found, "/*"):
		case found[0] == '\'':
			tokens = append(tokens, found)
		case len(found) > 1 && strings.ContainsAny(found[:1], "\"`["):
			tokens = append(tokens, engine{}.Fold(found[1:len(found)-1]))
		default:
			tokens = append(tokens, engine{}.Fold(found))
		}
	}
	return tokens
}

func spell(tokens []string) string { return strings.Join(tokens, " ") }

// parenthesized returns what stands in the parentheses that the tokens start with, or nil.
func parenthesized(tokens []string) []string {
	depth := 0
	for i, token := range tokens {
		switch token {
		case "(":
			depth++
		case ")":
			depth--
		}
		if depth <= 0 {
			return tokens[min(i, 1):i]
		}
	}
	return nil
}

// listedValues reads an expression of the form `column IN ('a', 'b')`, and gives nothing for any other.
func listedValues(expression []string) (column string, values []string) {
	if len(expression) < 5 || expression[1] != "in" {
		return "", nil
	}
	list := parenthesized(expression[2:])
	if len(list) != len(expression)-4 {
		return "", nil
	}
	for item := range slices.Chunk(list, 2) {
		if len(item) > 1 && item[1] != "," {
			return "", nil
		}
		label := strings.TrimSuffix(strings.TrimPrefix(item[0], "'"), "'")
		values = append(values, strings.ReplaceAll(label, "''", "'"))
	}
	return expression[0], values
}
