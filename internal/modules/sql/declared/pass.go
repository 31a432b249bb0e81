package declared

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// pass is one run of a schema.
//
// It is a series of transactions, each of which takes the namespace's lock: a pooler in transaction mode
// allows no longer lock, and a migration must be committed before the next can use, say, a value that it
// added to an enum. So the passes of two revisions may alternate, and each transaction reads again what it
// relies on.
type pass struct {
	*schema
	session sql.Session
	ledger  *ledger
	log     *slog.Logger

	// recorded holds the migrations that the ledger listed when it was last read.
	recorded []string
	plan     *plan
	history  []release
	now      time.Time

	applied, inert, tombstoned, revived, reclaimed []string
	pending                                        []*value.Map
}

func (s *schema) newPass(session sql.Session) *pass {
	return &pass{schema: s, session: session, log: s.resource.Logger(), ledger: &ledger{
		session: session, dialect: s.connection.Dialect, engine: s.engine,
		migrations: s.ledgerTable("migrations"), versions: s.ledgerTable("versions"), tombstones: s.ledgerTable("tombstones"),
	}}
}

// run records the version only after all changes succeeded, so that a failure brings no drop nearer.
func (p *pass) run(ctx context.Context) (*value.Map, error) {
	err := inTurn(ctx,
		p.locked(p.openLedger, p.rename, p.installExtensions), p.migrate(p.Prepare),
		p.reconcileEnums, p.locked(p.compare, p.reconcile, p.sow), p.validate, p.migrate(p.Migrations),
		p.locked(p.catchUp, p.record, p.reclaim),
	)
	if err != nil {
		return nil, err
	}
	head := p.history[len(p.history)-1]
	return value.MapOf(
		"version", head.Version, "digest", head.Digest, "sequence", value.Whole(head.Sequence),
		"migrationsApplied", value.List(p.applied), "orphanedMigrations", value.List(p.orphans(ctx)),
		"tombstoned", value.List(p.tombstoned), "revived", value.List(p.revived), "inertRenames", value.List(append(p.inert, p.plan.inertRenames...)),
		"retainedEnumValues", value.List(p.plan.retained),
		"reclaimed", value.List(p.reclaimed), "pendingReclamation", value.List(p.pending),
	), nil
}

// locked returns a stage that runs steps in one transaction, which holds the lock.
func (p *pass) locked(steps ...func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		return p.session.Exclusively(ctx, "telo.schema."+p.engine.Namespace(), func() error { return inTurn(ctx, steps...) })
	}
}

func inTurn(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) openLedger(ctx context.Context) error {
	if err := p.ledger.create(ctx); err != nil {
		return err
	}
	return p.readRecorded(ctx)
}

func (p *pass) readRecorded(ctx context.Context) (err error) {
	p.recorded, err = sql.Texts(ctx, p.session, "key", p.ledger.migrations)
	return err
}

func (p *pass) migrate(migrations sql.Migrations) func(context.Context) error {
	return func(ctx context.Context) error {
		for _, key := range migrations.Pending(p.recorded) {
			apply := func(ctx context.Context) error {
				if slices.Contains(p.recorded, key) {
					return nil
				}
				if err := migrations.Apply(ctx, p.session, key); err != nil {
					return err
				}
				p.applied = append(p.applied, key)
				return p.ledger.recordMigration(ctx, key)
			}
			if err := p.locked(p.readRecorded, apply)(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}

func (p *pass) orphans(ctx context.Context) []string {
	orphans := slices.DeleteFunc(p.recorded, func(key string) bool {
		_, before := p.Prepare[key]
		_, after := p.Migrations[key]
		return before || after
	})
	for _, key := range orphans {
		p.log.InfoContext(ctx, "Applied migration has no declaration", "sql.migration.name", key)
	}
	return orphans
}

func (p *pass) compare(ctx context.Context) (err error) {
	p.plan = &plan{engine: p.engine}
	if p.plan.declared, err = p.snapshot(); err != nil {
		return err
	}
	if p.plan.owned, err = p.ledger.lastDeclared(ctx); err != nil {
		return err
	}
	if p.plan.buried, err = p.ledger.buried(ctx); err != nil {
		return err
	}
	p.plan.findRemovals()
	if err := p.compareEnums(ctx); err != nil {
		return err
	}
	for _, table := range p.tables {
		live, err := p.engine.Inspect(ctx, p.session, table.Name)
		if err != nil {
			return err
		}
		p.plan.compare(table, live)
	}
	if refusals := p.plan.refusals; len(refusals) > 0 {
		return fmt.Errorf("%d declared change(s) cannot be applied safely: %s", len(refusals), strings.Join(refusals, "; "))
	}
	return nil
}

func (p *pass) reconcile(ctx context.Context) error {
	if catalogue, has := p.engine.(Catalogue); has && len(p.plan.changes) > 0 {
		if err := catalogue.Enter(ctx, p.session); err != nil {
			return err
		}
	}
	return p.apply(ctx, p.plan.ordered())
}

func (p *pass) apply(ctx context.Context, changes []change) error {
	for _, c := range changes {
		for _, statement := range c.statements {
			if err := p.session.Script(ctx, statement); err != nil {
				return fmt.Errorf("%s: %w", c.object, err)
			}
		}
	}
	for _, c := range changes {
		p.log.InfoContext(ctx, "Schema reconciled", objectAttribute, c.String())
	}
	return nil
}

// validate only warns of old rows that break a deferred check. The check holds for new ones, and to fail
// would stop, at its next start, a release that is serving.
func (p *pass) validate(ctx context.Context) error {
	for _, validation := range p.plan.validations {
		err := p.locked(func(ctx context.Context) error { return p.apply(ctx, []change{validation}) })(ctx)
		if sql.Violated(err) == sql.Check {
			p.log.WarnContext(ctx, "Existing rows break a deferred check", objectAttribute, validation.String())
		} else if err != nil {
			return err
		}
	}
	return nil
}

// catchUp compares and reconciles again if another pass has recorded or dropped something meanwhile.
func (p *pass) catchUp(ctx context.Context) error {
	owned, err := p.ledger.lastDeclared(ctx)
	if err != nil {
		return err
	}
	buried, err := p.ledger.buried(ctx)
	if err != nil {
		return err
	}
	sameObject := func(a, b tombstone) bool { return a.object() == b.object() }
	if value.Equal(owned.Map, p.plan.owned.Map) && slices.EqualFunc(buried, p.plan.buried, sameObject) {
		return nil
	}
	return inTurn(ctx, p.compare, p.reconcile, p.sow)
}

const objectAttribute = "sql.schema.object"

// record writes the tombstones with the version, because what the new declaration lacks is known only from
// the one that it replaces.
func (p *pass) record(ctx context.Context) error {
	digest, err := p.plan.declared.digest()
	if err != nil {
		return err
	}
	if p.now, err = p.ledger.now(ctx); err != nil {
		return err
	}
	current := release{Version: p.Version, Digest: digest, FirstSeenAt: timestamp{p.now}}
	if p.history, err = p.ledger.recordRelease(ctx, current, p.plan.declared); err != nil {
		return err
	}
	return p.recordTombstones(ctx)
}

func (p *pass) recordTombstones(ctx context.Context) error {
	for _, gone := range p.plan.removals {
		if err := p.ledger.bury(ctx, gone, p.history[len(p.history)-1], p.now); err != nil {
			return err
		}
		p.tombstoned = append(p.tombstoned, gone.String())
		p.log.InfoContext(ctx, "Schema object tombstoned", objectAttribute, gone.String(), "sql.schema.version", p.Version)
	}
	for _, t := range p.plan.buried {
		if p.plan.isDeclared(t.object()) {
			if err := p.ledger.forget(ctx, t.object()); err != nil {
				return err
			}
			p.revived = append(p.revived, t.object().String())
		}
	}
	return nil
}
