package sqlite

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// maxPattern bounds the pattern of LIKE and GLOB. Those stay SQLite's own, since only then do they use an index.
const maxPattern = 4 << 10

// boundFunctions deals with the built-in functions whose time is the product of their arguments' lengths.
// SQLite can be interrupted only between its instructions, and one call of these could take hours. They
// are replaced by functions that give the same results in about linear time.
func boundFunctions(conn *sqlite3.Conn) error {
	conn.Limit(sqlite3.LIMIT_LIKE_PATTERN_LENGTH, maxPattern)
	const pure = sqlite3.DETERMINISTIC | sqlite3.INNOCUOUS
	return errors.Join(
		conn.CreateFunction("instr", 2, pure, instr),
		conn.CreateFunction("replace", 3, pure, replace),
		conn.CreateFunction("trim", 2, pure, trimmer(strings.TrimFunc)),
		conn.CreateFunction("ltrim", 2, pure, trimmer(strings.TrimLeftFunc)),
		conn.CreateFunction("rtrim", 2, pure, trimmer(strings.TrimRightFunc)),
	)
}

func eitherIsNull(a, b sqlite3.Value) bool {
	return a.Type() == sqlite3.NULL || b.Type() == sqlite3.NULL
}

func instr(call sqlite3.Context, args ...sqlite3.Value) {
	if eitherIsNull(args[0], args[1]) {
		return
	}
	inBytes := args[0].Type() == sqlite3.BLOB && args[1].Type() == sqlite3.BLOB
	text := args[0].Text()
	position := strings.Index(text, args[1].Text())
	if position > 0 && !inBytes {
		position = utf8.RuneCountInString(text[:position])
	}
	call.ResultInt(position + 1)
}

func replace(call sqlite3.Context, args ...sqlite3.Value) {
	if eitherIsNull(args[0], args[1]) {
		return
	}
	text, old := args[0].Text(), args[1].Text()
	if old == "" || old[0] == 0 {
		call.ResultText(text)
		return
	}
	if args[2].Type() == sqlite3.NULL {
		return
	}
	replacement := args[2].Text()
	if len(text)+strings.Count(text, old)*(len(replacement)-len(old)) > value.MaxBytes {
		call.ResultError(sqlite3.TOOBIG)
		return
	}
	call.ResultText(strings.ReplaceAll(text, old, replacement))
}

func trimmer(trim func(string, func(rune) bool) string) sqlite3.ScalarFunction {
	return func(call sqlite3.Context, args ...sqlite3.Value) {
		if eitherIsNull(args[0], args[1]) {
			return
		}
		unwanted := map[rune]bool{}
		for _, r := range args[1].Text() {
			unwanted[r] = true
		}
		call.ResultText(trim(args[0].Text(), func(r rune) bool { return unwanted[r] }))
	}
}
