package sql

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Migration is a change that is made once.
type Migration struct {
	Statement  string
	Statements []string
}

// Migrations are keyed by the names under which they are recorded.
type Migrations map[string]Migration

// Pending returns the keys that have not been applied, in the order in which they are to be.
func (m Migrations) Pending(applied []string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m)), func(key string) bool { return slices.Contains(applied, key) })
}

// Apply runs the statements of one migration.
func (m Migrations) Apply(ctx context.Context, session Session, key string) error {
	scripts := m[key].Statements
	if scripts == nil {
		scripts = []string{m[key].Statement}
	}
	for _, script := range scripts {
		if err := session.Script(ctx, script); err != nil {
			return fmt.Errorf("migration '%s': %w", key, err)
		}
	}
	return nil
}

// Texts returns one column of a table, sorted.
func Texts(ctx context.Context, session Session, column, table string) ([]string, error) {
	result, err := session.Execute(ctx, Statement{Text: "SELECT " + Quote(column) + " FROM " + table + " ORDER BY 1"})
	var texts []string
	for row := range result.All() {
		texts = append(texts, row.Text(column))
	}
	return texts, err
}

// trackingTables are as Telo's migrator has them. The lock table is unused here, and kept for Telo.
const trackingTables = `
CREATE TABLE IF NOT EXISTS "migrations" ("name" varchar(255) NOT NULL PRIMARY KEY, "timestamp" varchar(255) NOT NULL);
CREATE TABLE IF NOT EXISTS "migration_locks" ("id" varchar(255) NOT NULL PRIMARY KEY, "is_locked" integer DEFAULT 0 NOT NULL);
INSERT INTO "migration_locks" ("id", "is_locked") VALUES ('migration_lock', 0) ON CONFLICT DO NOTHING`

func checkMigrationsServed(declared *program.Resource) error {
	if declared.Predates(schemasMigrate) {
		return nil
	}
	return fault.New("KIND_NOT_EXPORTED", "the module has this kind only before %s; put migrations in the `Schema` of sqlite or postgres", schemasMigrate.Version())
}

type migrationsConfig struct {
	Connection *kernel.Ref
	Migrations Migrations
}

// migrator is a Sql.Migrations.
type migrator struct {
	kernel.NoInit
	resource   *kernel.Resource
	connection *Connection
	keyed      Migrations
}

func newMigrations(_ context.Context, r *kernel.Resource, config migrationsConfig) (kernel.Instance, error) {
	connection, err := kernel.As[*Connection](config.Connection)
	return &migrator{resource: r, connection: connection, keyed: config.Migrations}, err
}

func newStandaloneMigration(context.Context, *kernel.Resource) (kernel.Instance, error) {
	return kernel.NoInit{}, nil
}

// gather returns the resource's own migrations, and those of each Sql.Migration in its module.
func (m *migrator) gather(ctx context.Context) (Migrations, error) {
	all := Migrations{}
	for _, neighbour := range m.resource.Declaration().Block.Module.Block.Resources {
		if kind := neighbour.Kind; kind.Module.Builtin == nil || kind.QualifiedName() != "SQL.Migration" {
			continue
		}
		config, err := kernel.Eval[*value.Map](ctx, kernel.NewTemplate(neighbour.Config), m.resource.Scope())
		if err != nil {
			return nil, err
		}
		all[cmp.Or(config.Text("version"), neighbour.Name)] = Migration{Statement: config.Text("sql")}
	}
	maps.Copy(all, m.keyed)
	return all, nil
}

// Run applies all that is pending in one transaction.
func (m *migrator) Run(ctx context.Context) error {
	migrations, err := m.gather(ctx)
	if err != nil {
		return err
	}
	var applied []string
	err = m.connection.WithSession(ctx, func(session Session) error {
		return session.Exclusively(ctx, "telo.migrations", func() (err error) {
			applied, err = m.migrate(ctx, session, migrations)
			return err
		})
	})
	if err != nil {
		return err
	}
	for _, key := range applied {
		m.resource.Logger().InfoContext(ctx, "Migration applied", "sql.migration.name", key)
	}
	return nil
}

func (m *migrator) migrate(ctx context.Context, session Session, migrations Migrations) ([]string, error) {
	if err := session.Script(ctx, trackingTables); err != nil {
		return nil, err
	}
	recorded, err := Texts(ctx, session, "name", "migrations")
	if err != nil {
		return nil, err
	}
	pending := migrations.Pending(recorded)
	for _, key := range pending {
		if err := migrations.Apply(ctx, session, key); err != nil {
			return nil, err
		}
		record := value.MapOf("name", key, "timestamp", Timestamp(m.resource.Host().Clock.Now()))
		if _, err := session.Execute(ctx, m.connection.Dialect.Insert("migrations", record)); err != nil {
			return nil, err
		}
	}
	return pending, nil
}
