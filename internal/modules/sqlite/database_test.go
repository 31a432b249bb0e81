package sqlite_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
)

func TestOpeningWaitsForAnotherProcessThatIsWriting(t *testing.T) {
	file := sqltest.File(t)
	writer := file.Start(t, "")
	writer.Rows("CREATE TABLE t AS SELECT 7 AS n")
	// In this mode it keeps the lock that it otherwise has only during a commit.
	writer.Rows("PRAGMA locking_mode = EXCLUSIVE")
	writer.Rows("UPDATE t SET n = 8")

	second, opened := file.New(t, "").App(), make(chan error, 1)
	go func() { opened <- second.Init(t.Context()) }()
	select {
	case err := <-opened:
		require.FailNow(t, "it did not wait", "%v", err)
	case <-time.After(300 * time.Millisecond):
	}
	writer.Rows("PRAGMA locking_mode = NORMAL")
	writer.Rows("SELECT n FROM t")
	assert.NoError(t, <-opened)
}
