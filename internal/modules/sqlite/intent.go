package sqlite

import (
	"errors"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// intent is what a statement would do, with its triggers and cascades. SQLite tells the authorizer while
// it compiles the statement.
type intent struct {
	// inserts, updates and deletes name tables.
	inserts, updates, deletes []string
	// drops names the table of a DROP TABLE.
	drops string
	// foreignKeys is the argument of PRAGMA foreign_keys.
	foreignKeys string
}

func (i *intent) note(action sqlite3.AuthorizerActionCode, name, argument string) {
	switch {
	case action == sqlite3.AUTH_INSERT:
		i.inserts = append(i.inserts, name)
	case action == sqlite3.AUTH_UPDATE:
		i.updates = append(i.updates, name)
	case action == sqlite3.AUTH_DELETE:
		i.deletes = append(i.deletes, name)
	case action == sqlite3.AUTH_DROP_TABLE:
		i.drops = name
	case action == sqlite3.AUTH_PRAGMA && strings.EqualFold(name, "foreign_keys"):
		i.foreignKeys = argument
	}
}

// isOn reads the argument of a pragma.
func isOn(argument string) bool {
	return slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(argument))
}

// authorize keeps statements to the files of d.files. A URI could name another file layer, and a name
// that is computed cannot be seen here. VACUUM attaches a nameless database while it runs.
func (d *database) authorize(action sqlite3.AuthorizerActionCode, name, argument, _, _ string) sqlite3.AuthorizerReturnCode {
	if d.preparing != nil {
		d.preparing.note(action, name, argument)
	}
	sets := func(pragma string) bool {
		return action == sqlite3.AUTH_PRAGMA && argument != "" && strings.EqualFold(name, pragma)
	}
	switch {
	case action == sqlite3.AUTH_ATTACH && (isURI(name) || (name == "" && d.preparing != nil)):
		d.files.refusal = errors.New("a database must be named by a plain path in quotes")
		return sqlite3.AUTH_DENY
	case sets("foreign_keys") && !isOn(argument) && d.depth > 0 && d.migration == nil:
		// SQLite would ignore it, and the deletions that follow would cascade.
		d.files.refusal = errors.New("foreign keys cannot be turned off inside a transaction; rebuild a table in a migration")
		return sqlite3.AUTH_DENY
	case sets("temp_store"):
		return sqlite3.AUTH_IGNORE
	}
	return sqlite3.AUTH_OK
}
