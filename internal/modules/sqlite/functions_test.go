package sqlite

import (
	"fmt"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func connect(t *testing.T, bounded bool) func(expression string) string {
	t.Helper()
	conn, err := sqlite3.Open(inMemory)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, conn.Close()) })
	if bounded {
		require.NoError(t, boundFunctions(conn))
	}
	return func(expression string) string {
		stmt, _, err := conn.Prepare("SELECT typeof(v) || ' ' || hex(v) FROM (SELECT " + expression + " AS v)")
		require.NoError(t, err)
		defer discard(stmt)
		if !stmt.Step() {
			return stmt.Err().Error()
		}
		return stmt.ColumnText(0)
	}
}

func TestTheReplacedFunctionsGiveWhatSQLitesOwnGive(t *testing.T) {
	theirs, ours := connect(t, false), connect(t, true)
	values := []string{"NULL", "''", "'a'", "'aa'", "'żaaża'", "'ż'", "'aż'", "121", "1", "1.5", "x''", "x'61'", "x'c5bc61'"}
	for _, a := range values {
		for _, b := range values {
			for _, call := range []string{
				"instr(%s, %s)", "trim(%s, %s)", "ltrim(%s, %s)", "rtrim(%s, %s)", "replace(%s, %s, 'ó')", "replace(%s, %s, NULL)", "replace(%s, 'a', %s)",
			} {
				expression := fmt.Sprintf(call, a, b)
				assert.Equal(t, theirs(expression), ours(expression), expression)
			}
		}
	}
}

// With SQLite's own functions, each of these would run for minutes or hours.
func TestLongArgumentsDoNotHoldTheDatabase(t *testing.T) {
	const text, almost = "hex(zeroblob(2000000))", "hex(zeroblob(1000000)) || 'x'"
	eval := connect(t, true)
	assert.Equal(t, eval("0"), eval("instr("+text+", "+almost+")"))
	assert.Equal(t, eval("4000000"), eval("length(replace("+text+", "+almost+", ''))"))
	assert.Equal(t, eval("''"), eval("trim("+text+", replace("+text+", '0', 'x') || '0')"))
	assert.Contains(t, eval(text+" LIKE '%' || hex(zeroblob(20000)) || 'x'"), "too complex")
	assert.Contains(t, eval("replace("+text+", '0', "+text+")"), "too big")
}
