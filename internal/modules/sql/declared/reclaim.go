package declared

import (
	"context"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// policy says how long an object that is no longer declared is kept.
type policy struct {
	AfterVersions int
	AfterDuration time.Duration
}

// remaining returns what is left of both waits. The return of a version from before the removal shows
// that the object may still be in use, so both start again from there.
func (p *policy) remaining(t tombstone, history []release, now time.Time) (versions int, wait time.Duration) {
	earlier, later, since := map[string]bool{}, map[string]bool{}, t.At
	for _, entry := range history {
		switch {
		case entry.Sequence <= t.Sequence:
			earlier[entry.Version] = true
		case earlier[entry.Version]:
			clear(later)
			since = entry.FirstSeenAt
		default:
			later[entry.Version] = true
		}
	}
	return max(0, p.AfterVersions-len(later)), max(0, p.AfterDuration-max(0, now.Sub(since.Time)))
}

// reclaim drops what has waited long enough, parts before what they belong to. A drop that fails is
// only reported: it would fail again at every start, over something that nobody uses.
func (p *pass) reclaim(ctx context.Context) error {
	if p.Reclaim != nil && p.Reclaim.AfterDuration == 0 {
		p.log.WarnContext(ctx, "Reclamation has no time backstop", "sql.schema.reclaim.afterVersions", p.Reclaim.AfterVersions)
	}
	buried, err := p.ledger.buried(ctx)
	order := []string{seedRowKind, foreignKeyKind, indexKind, columnKind, tableKind, enumKind, extensionKind}
	slices.SortStableFunc(buried, func(a, b tombstone) int { return slices.Index(order, a.Kind) - slices.Index(order, b.Kind) })
	for _, t := range buried {
		if held := p.settle(ctx, t); held != nil {
			p.pending = append(p.pending, held)
		}
	}
	return err
}

// settle drops an object, or says why it is held.
func (p *pass) settle(ctx context.Context, t tombstone) *value.Map {
	o := t.object()
	held := value.MapOf("object", o.String(), "missingSinceVersion", t.Version, "versionsRemaining", nil, "msRemaining", nil, "eligible", false)
	if p.Reclaim == nil {
		return held
	}
	versions, wait := p.Reclaim.remaining(t, p.history, p.now)
	eligible := versions == 0 && wait == 0
	if refusal := p.undroppable(ctx, o); refusal != nil {
		return held.With("unreclaimable", refusal.Error())
	}
	held = held.Merge(value.MapOf("versionsRemaining", float64(versions), "msRemaining", float64(wait.Milliseconds()), "eligible", eligible))
	if !eligible {
		return held
	}
	err := p.session.Atomically(ctx, func() error {
		if err := p.drop(ctx, o); err != nil {
			return err
		}
		return p.ledger.forget(ctx, o)
	})
	if err != nil {
		p.log.WarnContext(ctx, "Schema object could not be reclaimed", objectAttribute, o.String(), "error.message", err.Error())
		return held.With("unreclaimable", err.Error())
	}
	p.reclaimed = append(p.reclaimed, o.String())
	p.log.InfoContext(ctx, "Schema object reclaimed", objectAttribute, o.String(), "sql.schema.version", t.Version)
	return nil
}

// undroppable returns why the engine can never drop an object that is still there.
func (p *pass) undroppable(ctx context.Context, o object) error {
	if o.kind == extensionKind {
		return p.refuseExtension(ctx, o.table)
	}
	if o.kind != foreignKeyKind {
		return nil
	}
	live, err := p.engine.Inspect(ctx, p.session, o.table)
	if err == nil && live != nil && len(live.ForeignKeys) > 0 {
		_, err = p.engine.DropForeignKey(o.table, o.name)
	}
	return err
}

// drop does nothing to an object that is gone already, as a migration may have seen to.
func (p *pass) drop(ctx context.Context, o object) error {
	switch o.kind {
	case enumKind:
		return p.dropEnum(ctx, o.table)
	case extensionKind:
		return nil
	}
	live, err := p.engine.Inspect(ctx, p.session, o.table)
	if err != nil || live == nil {
		return err
	}
	_, hasColumn := live.Columns[p.engine.Fold(o.name)]
	_, hasIndex := live.Indexes[p.engine.Fold(o.name)]
	switch {
	case o.kind == tableKind:
		return p.engine.DropTable(ctx, p.session, o.table)
	case o.kind == seedRowKind:
		return p.dropSeed(ctx, o, live)
	case o.kind == columnKind && hasColumn:
		return p.session.Script(ctx, "ALTER TABLE "+p.engine.Qualify(o.table)+" DROP COLUMN "+sql.Quote(o.name))
	case o.kind == indexKind && hasIndex:
		return p.session.Script(ctx, "DROP INDEX "+p.engine.Qualify(o.name))
	case o.kind == foreignKeyKind && len(live.ForeignKeys) > 0:
		statement, err := p.engine.DropForeignKey(o.table, o.name)
		if err != nil {
			return err
		}
		return p.session.Script(ctx, statement)
	}
	return nil
}
