package declared_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
)

const moods = "enums: [!ref mood]\n"

// withMood returns the fields of a schema, and after them the enum `mood`.
func withMood(db sqltest.Database, schema, enum string) string {
	base := map[string]string{"sqlite": "baseType: text\n"}[db.Engine]
	return schema + "\n---\nkind: Engine.Enum\nmetadata: { name: mood }\n" + base + enum
}

func refusal(t *testing.T, app *sqltest.App) error {
	t.Helper()
	return app.Ref("schema").Run(t.Context())
}

func postgres(t *testing.T) sqltest.Database {
	t.Helper()
	return sqltest.Postgres(sqltest.CreateDatabase(t, os.Getenv("TELO_TEST_POSTGRES_URL")).String())
}

func TestAnEnumLimitsItsColumnsAndKeepsAValueThatIsRemoved(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		boot := func(enum string) *sqltest.App {
			return release(t, db, "  mood: { type: !ref mood, default: calm }", withMood(db, pets+moods, enum))
		}
		app := boot(`typeName: Mood` + "\n" + `values: [calm, "it's bad"]`)
		app.Call("apply", `{}`)
		app.Rows("INSERT INTO pets VALUES (1, 'it''s bad')")
		_, err := app.Exec(t.Context(), "INSERT INTO pets VALUES (2, 'wild')")
		require.Error(t, err)

		again := boot("typeName: Mood\nvalues: [calm]")
		assert.Contains(t, again.Call("apply", `{}`), `"retainedEnumValues":["Mood.it's bad"]`)
		assert.NotContains(t, again.Stderr.String(), "Schema reconciled")

		const renamed = "typeName: temper\nrenamedFrom: Mood\nvalues: [calm]"
		assert.Contains(t, boot(renamed).Call("apply", `{}`), `"tombstoned":[],"revived":[],"inertRenames":[]`)
		assert.Contains(t, boot(renamed).Call("apply", `{}`), `"inertRenames":["enum temper (renamedFrom Mood)"]`)
		assert.JSONEq(t, `[{"id":1,"mood":"it's bad"}]`, app.Rows("SELECT * FROM pets"))
	})
}

func TestPostgresAddsAValueInItsPlaceAndDropsATypeThatNothingHas(t *testing.T) {
	db := postgres(t)
	const schema = "schema: zoo\n" + pets + reclaim
	release(t, db, "  mood: { type: !ref mood }", withMood(db, schema+moods+"version: v1", "typeName: mood\nvalues: [calm]")).Call("apply", `{}`)
	app := release(t, db, "  mood: { type: !ref mood, default: wild }\n  moods: { type: !ref mood, array: true }\nseeds: { key: [id], rows: [{ id: 1, moods: [asleep] }] }",
		withMood(db, schema+moods+"version: v2", "typeName: mood\nvalues: [asleep, dozing, calm, wild]"))
	app.Call("apply", `{}`)
	assert.JSONEq(t, `[{"all":"{asleep,dozing,calm,wild}","mood":"wild"}]`, app.Rows("SELECT enum_range(mood)::text AS all, mood FROM zoo.pets"))

	app.Rows("CREATE TABLE visits (mood zoo.mood)")
	var status string
	for _, version := range []string{"v3", "v4", "v5"} {
		status = release(t, db, "", schema+"version: "+version).Call("apply", `{}`)
	}
	assert.Regexp(t, `"object":"enum mood".*"unreclaimable":"cannot drop type`, status)
	app.Rows("DROP TABLE visits")
	assert.Contains(t, release(t, db, "", schema+"version: v5").Call("apply", `{}`), `"reclaimed":["enum mood"]`)
}

func TestSQLiteTakesANewValueOrCheckOnceTheTableIsRebuilt(t *testing.T) {
	db := sqltest.File(t)
	const column, check = "  mood: { type: !ref mood }", "\nchecks: { positive: { expression: id > 0 } }"
	release(t, db, column, withMood(db, pets+moods, "typeName: mood\nvalues: [calm]")).Call("apply", `{}`)
	const wider = "typeName: mood\nvalues: [calm, wild]"
	err := refusal(t, release(t, db, column+check, withMood(db, pets+moods, wider)))
	assert.ErrorContains(t, err, `with CHECK ("mood" IN ('calm', 'wild'))`)
	assert.ErrorContains(t, err, `with CONSTRAINT "positive" CHECK (id > 0)`)
	assert.ErrorContains(t, refusal(t, release(t, db, "  mood: { type: text }", pets)), "stands for an enum")

	release(t, db, column+check, withMood(db, pets+moods+`prepare:
  rebuild:
    statement: |
      CREATE TABLE next (id INTEGER PRIMARY KEY, mood TEXT check(Mood in ('wild','calm')), -- CHECK (
        constraint [Positive] check ("ID">0));
      INSERT INTO next SELECT * FROM pets; DROP TABLE pets; ALTER TABLE next RENAME TO pets`, wider)).Call("apply", `{}`)
	assert.ErrorContains(t, refusal(t, release(t, db, column, withMood(db, pets+moods, wider))), "cannot drop a check")
}

func TestACheckIsEnforcedAndMadeOnce(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		const table = "checks: { small: { expression: (id < 10) OR id = 20 } }"
		release(t, db, table, pets).Call("apply", `{}`)
		app := release(t, db, table, pets)
		app.Call("apply", `{}`)
		assert.NotContains(t, app.Stderr.String(), "Schema reconciled")
		_, err := app.Exec(t.Context(), "INSERT INTO pets VALUES (10)")
		assert.Equal(t, sql.Check, sql.Violated(err))
		assert.ErrorContains(t, err, "small")
	})
}

func TestPostgresChangesDefersAndDropsACheck(t *testing.T) {
	db := postgres(t)
	app := release(t, db, "checks: { small: { expression: id < 100 } }", pets)
	app.Call("apply", `{}`)
	app.Rows("INSERT INTO pets VALUES (50)")
	assert.ErrorContains(t, refusal(t, release(t, db, "checks: { small: { expression: id < 10 } }", pets)), "check pets.small")

	const deferred, state = "checks: { small: { expression: id < 10, validate: deferred } }", "SELECT convalidated AS valid FROM pg_constraint WHERE conname = 'small'"
	release(t, db, deferred, pets).Call("apply", `{}`)
	_, err := app.Exec(t.Context(), "INSERT INTO pets VALUES (51)")
	assert.Equal(t, sql.Check, sql.Violated(err))
	restarted := release(t, db, deferred, pets)
	restarted.Call("apply", `{}`)
	assert.Contains(t, restarted.Stderr.String(), "Existing rows break a deferred check")
	assert.JSONEq(t, `[{"valid":false}]`, app.Rows(state))

	app.Rows("DELETE FROM pets")
	release(t, db, deferred, pets).Call("apply", `{}`)
	assert.JSONEq(t, `[{"valid":true}]`, app.Rows(state))
	assert.Contains(t, release(t, db, "", pets).Call("apply", `{}`), `"tombstoned":[]`)
	assert.JSONEq(t, `[]`, app.Rows(state))
}

func TestAnExtensionIsInstalledInTheNamespaceAndNeverDropped(t *testing.T) {
	db := postgres(t)
	const schema = "schema: zoo\n" + pets + reclaim
	app := release(t, db, "  nick: { type: citext, unique: true }", schema+"extensions: [citext]\nversion: v1")
	app.Call("apply", `{}`)
	app.Rows("INSERT INTO zoo.pets VALUES (1, 'Rex')")
	_, err := app.Exec(t.Context(), "INSERT INTO zoo.pets VALUES (2, 'REX')")
	assert.Equal(t, sql.Unique, sql.Violated(err))
	assert.Regexp(t, `"object":"extension citext".*"unreclaimable":"an extension`, release(t, db, "", schema+"version: v2").Call("apply", `{}`))
}

func TestSeedsRestoreWhatTheyStateAndNothingElse(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		const table = `  nick: { type: text }
  age: { type: integer, default: 1 }
seeds: { key: [nick], rows: [{ nick: "R.x=\", '", id: 1 }, { nick: Tom, id: 2, age: 7 }] }`
		const schema = pets + "migrations: { copy: { statement: CREATE TABLE seen AS SELECT id FROM pets } }"
		app := release(t, db, table, schema)
		app.Call("apply", `{}`)
		assert.JSONEq(t, `[{"id":1},{"id":2}]`, app.Rows("SELECT * FROM seen ORDER BY id"))
		app.Rows("UPDATE pets SET age = 3")
		release(t, db, table, schema).Call("apply", `{}`)
		assert.JSONEq(t, `[{"age":3},{"age":7}]`, app.Rows("SELECT age FROM pets ORDER BY id"))
		app.Rows("DELETE FROM pets")
		assert.Contains(t, release(t, db, table, schema).Call("apply", `{}`), `"tombstoned":[]`)
		assert.JSONEq(t, `[{"age":1},{"age":7}]`, app.Rows("SELECT age FROM pets ORDER BY id"))

		withdrawn := strings.Replace(table, "seeds: {", "seeds: { when: !cel 1 > 2,", 1)
		for _, version := range []string{"v1", "v2", "v3"} {
			assert.JSONEq(t, `[{"id":1},{"id":2}]`, app.Rows("SELECT id FROM pets ORDER BY id"))
			release(t, db, withdrawn, pets+reclaim+"version: "+version).Call("apply", `{}`)
		}
		assert.JSONEq(t, `[]`, app.Rows("SELECT id FROM pets"))
	})
}

func TestARemovedSeedTakesNoRowThatIsInUse(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		const nick = "  nick: { type: text }\n"
		app := release(t, db, nick+"seeds: { key: [nick], rows: [{ id: 1, nick: a }, { id: 2, nick: b }, { id: 3, nick: c }] }", pets)
		app.Call("apply", `{}`)
		app.Rows("CREATE TABLE visits (pet INTEGER REFERENCES pets ON DELETE CASCADE)")
		app.Rows("INSERT INTO visits VALUES (2)")
		var status string
		for _, version := range []string{"v1", "v2", "v3"} {
			status = release(t, db, nick+"seeds: { key: [id], rows: [{ id: 1 }] }", pets+reclaim+"version: "+version).Call("apply", `{}`)
		}
		assert.Regexp(t, `"object":"seedRow pets.nick=\\"b\\"".*still refers to it`, status)
		assert.JSONEq(t, `[{"id":1,"nick":"a"},{"id":2,"nick":"b"}]`, app.Rows("SELECT * FROM pets ORDER BY id"))
		assert.JSONEq(t, `[{"pet":2}]`, app.Rows("SELECT * FROM visits"))
	})
}

func TestSeedsComeAfterTheirParentsAndLeaveTheCounterAhead(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		for range 2 {
			release(t, db, `  owner: { type: integer }
foreignKeys: { petOwner: { columns: [owner], references: { table: !ref owners, columns: [id] } } }
seeds: { key: [id], rows: [{ id: 1, owner: 5 }] }`, `tables: [!ref pets, !ref owners]
---
kind: Engine.Table
metadata: { name: owners }
table: owners
columns: { id: { type: integer, primaryKey: true, identity: always }, name: { type: text } }
seeds: { key: [name], rows: [{ id: 5, name: Ada }, { id: 2, name: Bo }] }`).Call("apply", `{}`)
		}
		assert.JSONEq(t, `[{"id":6}]`, db.Start(t, "").Rows("INSERT INTO owners (name) VALUES ('Cy') RETURNING id"))
	})
}

func TestTwoSeedsWithOneKeyAreRefused(t *testing.T) {
	app := sqltest.Memory().New(t, `kind: Engine.Table
metadata: { name: pets }
table: pets
columns: { id: { type: integer } }
seeds: { key: [id], rows: [{ id: 1 }, { id: !cel 0 + 1 }] }`)
	assert.ErrorContains(t, app.Refusal(), "row 2 has the same key")
}

func TestATableIsRenamedWithItsHistory(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		boot := func(table, version string) *sqltest.App {
			return release(t, db, "", "tables: [!ref other]\n"+reclaim+"version: "+version+`
---
kind: Engine.Table
metadata: { name: other }
checks: { positive: { expression: id > 0 } }
seeds: { key: [id], rows: [{ id: 1 }] }
`+table)
		}
		const id = "\ncolumns: { id: { type: integer, primaryKey: true } }"
		app := boot("table: a.cats"+id+"\ninternalColumns: { nick: { type: text } }", "v1")
		app.Call("apply", `{}`)
		app.Rows(`INSERT INTO "a.cats" VALUES (2, 'Tom')`)
		assert.Contains(t, boot("table: a.cats"+id, "v2").Call("apply", `{}`), `"tombstoned":["column a.cats.nick"]`)

		const renamed = "table: felines\nrenamedFrom: a.cats" + id
		assert.Regexp(t, `"tombstoned":\[\].*"object":"column felines.nick"`, boot(renamed, "v3").Call("apply", `{}`))
		assert.ErrorContains(t, refusal(t, boot("table: a.cats"+id, "v2")), "give it 'renamedFrom: felines'")
		assert.Regexp(t, `"inertRenames":\["table felines \(renamedFrom a.cats\)"\].*"reclaimed":\["column felines.nick"\]`, boot(renamed, "v4").Call("apply", `{}`))
		assert.JSONEq(t, `[{"id":1},{"id":2}]`, app.Rows("SELECT * FROM felines ORDER BY id"))

		app.Rows(`CREATE TABLE "a.cats" (id INTEGER)`)
		assert.ErrorContains(t, refusal(t, boot(renamed, "v4")), "the database has both")
		assert.ErrorContains(t, refusal(t, boot("table: lions\nrenamedFrom: a.cats"+id, "v5")), "never declared")
	})
}

func TestMovingAColumnInsideOrRenamingThePhaseChangesNothing(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		const once = ": { a: { statement: CREATE TABLE once (n INTEGER) } }"
		first := release(t, db, "  nick: { type: text }", pets+"beforeMigrations"+once)
		first.Call("apply", `{}`)
		const history = "SELECT digest, declaration FROM telo_schema_versions"
		before := first.Rows(history)
		second := release(t, db, "internalColumns: { nick: { type: text } }", pets+"prepare"+once)
		assert.Contains(t, second.Call("apply", `{}`), `"migrationsApplied":[],"orphanedMigrations":[],"tombstoned":[]`)
		assert.NotContains(t, second.Stderr.String(), "Schema reconciled")
		assert.Equal(t, before, second.Rows(history))
	})
}
