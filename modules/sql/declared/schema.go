package declared

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
	"github.com/telo-operator/telo-operator/modules/sql"
)

// Config holds the fields of an engine's Schema kind.
type Config struct {
	Connection                   *kernel.Ref
	Schema, Version, Ledger      string
	Tables                       []*kernel.Ref
	BeforeMigrations, Migrations sql.Migrations
	Reclaim                      *policy
}

// schema is the instance of a Schema kind. What its run does has no inverse.
type schema struct {
	kernel.NoInit
	Config
	resource   *kernel.Resource
	engine     Engine
	connection *sql.Connection
	tables     []*Table
}

// SchemaController returns the controller of an engine's Schema kind.
func SchemaController(engineFor func(namespace string) Engine) kernel.Controller {
	return kernel.Configured(func(_ context.Context, r *kernel.Resource, config Config) (_ kernel.Instance, err error) {
		config.Version = strings.TrimSpace(config.Version)
		s := &schema{Config: config, resource: r, engine: engineFor(config.Schema), tables: make([]*Table, len(config.Tables))}
		for i, ref := range config.Tables {
			if s.tables[i], err = kernel.As[*Table](ref); err != nil {
				return nil, err
			}
		}
		s.connection, err = kernel.As[*sql.Connection](config.Connection)
		for _, table := range s.tables {
			table.place(s.connection, config.Schema)
		}
		return s, err
	})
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
	for key := range s.BeforeMigrations {
		if _, twice := s.Migrations[key]; twice {
			return fmt.Errorf("'%s' is declared in both 'beforeMigrations' and 'migrations'", key)
		}
	}
	listed := map[string]bool{}
	for _, table := range s.tables {
		if listed[s.engine.Fold(table.Name)] {
			return fmt.Errorf("'%s' is declared by more than one table of this schema", table.Name)
		}
		listed[s.engine.Fold(table.Name)] = true
	}
	for _, table := range s.tables {
		for _, key := range table.ForeignKeys {
			if !listed[s.engine.Fold(key.Target)] {
				return fmt.Errorf("foreign key '%s.%s' references the table '%s', which this schema does not declare; add it to 'tables'",
					table.Name, key.Name, key.Target)
			}
		}
	}
	return nil
}

// claim keeps two schemas from one ledger or one table: each would drop what the other declares.
func (s *schema) claim() error {
	me, versions := s.resource.Identity(), s.ledgerTable("versions")
	if owner := s.connection.Claim("ledger "+versions, me); owner != me {
		return fmt.Errorf("the schemas '%s' and '%s' share the ledger %s; give one of them its own with 'ledger: <name>'", owner, me, versions)
	}
	for _, table := range s.tables {
		if owner := s.connection.Claim("table "+s.engine.Qualify(s.engine.Fold(table.Name)), me); owner != me {
			return fmt.Errorf("the schemas '%s' and '%s' both declare the table '%s'; list it in one of them", owner, me, table.Name)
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
