package declared

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Config holds the fields of an engine's Schema kind.
type Config struct {
	Connection              *kernel.Ref
	Schema, Version, Ledger string
	Tables, Enums           []*kernel.Ref
	Extensions              []string
	Prepare, Migrations     sql.Migrations
	// BeforeMigrations is the earlier name of Prepare.
	BeforeMigrations sql.Migrations
	Reclaim          *policy
}

// schema is the instance of a Schema kind. What its run does has no inverse.
type schema struct {
	kernel.NoInit
	Config
	resource   *kernel.Resource
	engine     Engine
	connection *sql.Connection
	tables     []*Table
	enums      []*Enum
}

// SchemaController returns the controller of an engine's Schema kind.
func SchemaController(engineFor func(namespace string) Engine) kernel.Controller {
	return kernel.Configured(func(_ context.Context, r *kernel.Resource, config Config) (_ kernel.Instance, err error) {
		config.Version = strings.TrimSpace(config.Version)
		if config.Prepare == nil {
			config.Prepare = config.BeforeMigrations
		}
		s := &schema{Config: config, resource: r, engine: engineFor(config.Schema)}
		if s.tables, err = instances[*Table](config.Tables); err != nil {
			return nil, err
		}
		if s.enums, err = instances[*Enum](config.Enums); err != nil {
			return nil, err
		}
		s.connection, err = kernel.As[*sql.Connection](config.Connection)
		for _, table := range s.tables {
			table.place(s.connection, config.Schema)
		}
		return s, err
	})
}

func instances[T any](refs []*kernel.Ref) (_ []T, err error) {
	all := make([]T, len(refs))
	for i, ref := range refs {
		if all[i], err = kernel.As[T](ref); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// SchemaCheck returns the check of an engine's Schema kind. renamed is the change that brought `prepare`.
func SchemaCheck(renamed kernel.Change) kernel.Check {
	return func(declared *program.Resource) error {
		if !declared.Config.Has("beforeMigrations") || !declared.Follows(renamed) {
			return nil
		}
		return fault.Locate(fault.New("SQL_BEFORE_MIGRATIONS_RENAMED", "`beforeMigrations` is now called `prepare`; renaming it runs nothing again"),
			"", declared.Node.Locate("beforeMigrations"))
	}
}

// wholes returns the tables and the enums, each with the name that it had before.
func (s *schema) wholes() []renaming {
	var all []renaming
	for _, enum := range s.enums {
		all = append(all, renaming{object{kind: enumKind, table: enum.TypeName}, enum.RenamedFrom})
	}
	for _, table := range s.tables {
		all = append(all, renaming{object{kind: tableKind, table: table.Name}, table.RenamedFrom})
	}
	return all
}

func (s *schema) Run(ctx context.Context) error {
	if err := cmp.Or(s.check(), s.claim()); err != nil {
		return err
	}
	var status *value.Map
	err := s.connection.WithSession(ctx, func(session sql.Session) (err error) {
		status, err = s.newPass(session).run(ctx)
		return err
	})
	if err != nil {
		return err
	}
	return s.resource.SetStatus(status)
}

// check finds what is wrong whatever the database holds.
func (s *schema) check() error {
	if s.Reclaim != nil && s.Version == "" {
		return errors.New("'reclaim' is declared without a 'version', which is what it counts")
	}
	for key := range s.Prepare {
		if _, twice := s.Migrations[key]; twice {
			return fmt.Errorf("'%s' is declared in both '%s' and 'migrations'", key, s.prepareField())
		}
	}
	listed, err := s.checkNames()
	if err != nil {
		return err
	}
	for _, table := range s.tables {
		for _, key := range table.ForeignKeys {
			if !listed[object{kind: tableKind, table: s.engine.Fold(key.Target)}] {
				return fmt.Errorf("foreign key '%s.%s' references the table '%s', which this schema does not declare; add it to 'tables'",
					table.Name, key.Name, key.Target)
			}
		}
		for _, column := range table.Columns {
			if column.Enum != nil && !slices.Contains(s.enums, column.Enum) {
				return fmt.Errorf("column '%s.%s' is of the enum '%s', which this schema does not declare; add it to 'enums'",
					table.Name, column.Name, column.Enum.TypeName)
			}
		}
	}
	return nil
}

func (s *schema) prepareField() string {
	if s.BeforeMigrations != nil {
		return "beforeMigrations"
	}
	return "prepare"
}

// checkNames returns the tables and the enums by their folded names, if no name, old or new, is used twice.
func (s *schema) checkNames() (map[object]bool, error) {
	listed, retired := map[object]bool{}, map[object]bool{}
	for _, whole := range s.wholes() {
		name := object{kind: whole.kind, table: s.engine.Fold(whole.table)}
		if listed[name] {
			return nil, fmt.Errorf("'%s' is declared by more than one %s of this schema", whole.table, whole.kind)
		}
		listed[name] = true
	}
	for _, whole := range s.wholes() {
		if source := (object{kind: whole.kind, table: s.engine.Fold(whole.from)}); whole.renames(s.engine) {
			if listed[source] || retired[source] {
				return nil, fmt.Errorf("%s has renamedFrom '%s', which another %s of this schema has as its name or its renamedFrom", whole.object, whole.from, whole.kind)
			}
			retired[source] = true
		}
	}
	return listed, nil
}

// claim keeps two schemas from one ledger, table or type: each would drop what the other declares.
func (s *schema) claim() error {
	me, versions := s.resource.Identity(), s.ledgerTable("versions")
	if owner := s.connection.Claim("ledger "+versions, me); owner != me {
		return fmt.Errorf("the schemas '%s' and '%s' share the ledger %s; give one of them its own with 'ledger: <name>'", owner, me, versions)
	}
	_, hasTypes := s.engine.(Catalogue)
	for _, whole := range s.wholes() {
		if whole.kind == enumKind && !hasTypes {
			continue
		}
		if owner := s.connection.Claim(whole.kind+" "+s.engine.Qualify(s.engine.Fold(whole.table)), me); owner != me {
			return fmt.Errorf("the schemas '%s' and '%s' both declare the %s '%s'; list it in one of them", owner, me, whole.kind, whole.table)
		}
	}
	return nil
}

func (s *schema) ledgerTable(name string) string {
	if s.Ledger != "" {
		name = s.Ledger + "_" + name
	}
	return s.engine.Qualify("telo_schema_" + name)
}
