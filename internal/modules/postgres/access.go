package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/telo-operator/telo-operator/internal/modules/sql/declared"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

var errOneAddress = errors.New("a connection takes either `access` or `connectionString`")

// checkConnection holds a connection to the ways that its version has to name the database.
func checkConnection(written *program.Resource) error {
	hasAccess, hasString := written.Config.Has("access"), written.Config.Has("connectionString")
	switch {
	case hasString && written.Follows(accessRequired):
		refusal := fault.New("SCHEMA_VIOLATION", "since %s a connection has no `connectionString`; write `access: { kind: <alias>.DatabaseAccess, fields: { url: … } }`, or refer to a need", accessRequired.Version())
		return fault.Locate(refusal, "", written.Node.Locate("connectionString"))
	case !hasAccess && written.Follows(accessRequired):
		return fault.New("SCHEMA_VIOLATION", "/ is missing required property 'access'")
	case !hasAccess && !hasString:
		return fault.New("SCHEMA_VIOLATION", "/ is missing required property 'connectionString' or 'access'")
	case hasAccess && hasString && written.Block.Definition == nil: // A body may hand on both, for one to be set.
		return fault.New("SCHEMA_VIOLATION", "%w", errOneAddress)
	}
	return nil
}

// address is where a database is. need is nil if a connection string says that.
type address struct {
	field, text string
	need        *kernel.Need
}

func addressOf(config connectionConfig) (address, error) {
	if config.Access == nil {
		// An empty string leaves everything to the PG* variables.
		return address{field: "connectionString", text: config.ConnectionString}, nil
	}
	if config.ConnectionString != "" {
		return address{}, errOneAddress
	}
	need, err := kernel.As[*kernel.Need](config.Access)
	if err != nil {
		return address{}, err
	}
	text, err := value.Text(need.Fields.At("url"))
	return address{field: "access", text: text, need: need}, err
}

// observe compares the server with what the need asks of it. A feature counts if its extension can be installed.
func (p *pool) observe(ctx context.Context, need *kernel.Need) error {
	if need == nil || (need.Version == "" && len(need.Features) == 0) {
		return nil
	}
	session, err := p.Acquire(ctx)
	if err != nil {
		return err
	}
	defer session.Release()
	rows, err := declared.Read[struct {
		Version  int
		Features []string
	}](ctx, session, `
		SELECT current_setting('server_version_num')::int AS version, ARRAY(
			SELECT feature FROM (VALUES ('pgvector', 'vector'), ('postgis', 'postgis')) known (feature, extension)
			WHERE extension IN (SELECT name FROM pg_available_extensions)) AS features`)
	if err != nil {
		return err
	}
	return need.Observe(fmt.Sprintf("%d.%d.0", rows[0].Version/10000, rows[0].Version%10000), rows[0].Features)
}
