// Package durablejournalpostgres keeps the runs of durable workflows in PostgreSQL.
//
// Row locks on a run do the fencing. Whoever writes entries under a claim holds FOR KEY SHARE on the
// run's row until its transaction ends, which may be the user's and may be long. The claim's token is part
// of a key, so whatever ends or replaces the claim conflicts with that lock, while a renewal or a delivery
// does not. A new worker therefore sees every entry that the old one will ever commit.
package durablejournalpostgres

import (
	"cmp"
	"context"
	_ "embed"

	"github.com/telo-operator/telo-operator/internal/modules/durablelocal"
	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "durable-journal-postgres".
var Module = kernel.Module{
	Name:        "durable-journal-postgres",
	Versions:    "<0.15.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Journal": kernel.Configured(newJournal)},
}

type config struct {
	Connection           *kernel.Ref
	Table, NotifyChannel string
	CreateTable          bool
}

type journal struct {
	tables      *tables
	wakeups     *wakeups
	createTable bool
}

var _ durablelocal.Journal = (*journal)(nil)

func newJournal(_ context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	connection, err := kernel.As[*sql.Connection](config.Connection)
	return &journal{
		tables:      newTables(connection, config.Table),
		wakeups:     &wakeups{r: r, connection: connection, channel: cmp.Or(config.NotifyChannel, config.Table+"_wake")},
		createTable: config.CreateTable,
	}, err
}

func (j *journal) Init(ctx context.Context) error {
	if err := j.tables.prepare(ctx, j.createTable); err != nil {
		return err
	}
	return j.wakeups.start(ctx)
}

func (j *journal) Changed() <-chan struct{} { return j.wakeups.next() }

func (j *journal) InTransaction(ctx context.Context) bool { return j.tables.InTransaction(ctx) }
