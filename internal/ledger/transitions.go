package ledger

import (
	"context"
	"slices"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/revision"
)

// Change is a step of a ledger's life, as data. Applying it depends on nothing but the head.
type Change interface {
	Apply(*Head) error
}

// Readiness tells how a revision has become ready.
type Readiness int

// The ways to become ready.
const (
	Serving Readiness = iota
	// Completed is for a job, whose result has been recorded.
	Completed
	// Restored is for the ready revision after a rollback. The record of what was given up stays.
	Restored
)

// Commit makes a revision the ready one: it takes over the effects that it declares, and the others
// are to be undone.
type Commit struct {
	Boot     string
	Revision *revision.Settings
	Declared []effects.Record
	How      Readiness
	// Follows is for Head.ReadyFollows.
	Follows bool
}

func (c Commit) Apply(head *Head) error {
	head.Ready, head.Committed, head.ReadyFollows = c.Revision.ID, c.Boot, c.Follows
	head.noteWriter(c.Boot)
	head.Unsettled, head.Lost, head.Crashes = false, false, nil
	declared := make(map[string]effects.Record, len(c.Declared))
	for _, record := range c.Declared {
		declared[record.ID] = record
	}
	for i, record := range head.Effects {
		if wanted, isWanted := declared[record.ID]; isWanted {
			head.Effects[i] = takeOver(record, wanted, c.Revision)
		} else if c.How != Restored || !record.Inherited {
			head.Effects[i].State = effects.Undoing
		}
	}
	switch c.How {
	case Serving:
		head.RolledBack, head.ReadyIsJob, head.Job = nil, false, nil
	case Completed:
		head.RolledBack, head.ReadyIsJob = nil, true
	case Restored:
	}
	return head.checkRoom()
}

func takeOver(record, declared effects.Record, by *revision.Settings) effects.Record {
	declared.State, declared.Steps, declared.Object = record.State, record.Steps, withoutPrevious(record.Object)
	declared.Revision, declared.ServiceAccount = by.ID, by.ServiceAccount
	return declared
}

func withoutPrevious(object *effects.ObjectRecord) *effects.ObjectRecord {
	if object == nil {
		return nil
	}
	copied := *object
	copied.Previous, copied.Unproven = nil, false
	return &copied
}

// RollBack gives up a revision. What it made is undone after the ready one has been applied again
// and committed, or after Discard.
type RollBack RolledBack

func (r RollBack) Apply(head *Head) error {
	head.RolledBack = new(RolledBack(r))
	return nil
}

// Reopen forgets a rollback, so that its revision may be tried again.
type Reopen struct{}

func (Reopen) Apply(head *Head) error {
	head.RolledBack = nil
	return nil
}

// Discard ends the rollback of an application that has no ready revision to go back to.
type Discard struct{}

func (Discard) Apply(head *Head) error {
	head.Unsettled = false
	head.noteWriter("")
	for i, record := range head.Effects {
		if !record.Inherited {
			head.Effects[i].State = effects.Undoing
		}
	}
	return nil
}

// BeginDeletion has every effect undone.
type BeginDeletion struct{}

func (BeginDeletion) Apply(head *Head) error {
	head.Deleting = true
	for i, record := range head.Effects {
		if record.State != effects.Undoing {
			head.Effects[i].State, head.Effects[i].Object = effects.Undoing, withoutPrevious(record.Object)
		}
	}
	return nil
}

// Abandon keeps the ledger after its application is gone.
type Abandon struct{}

func (Abandon) Apply(head *Head) error {
	head.Abandoned = true
	return nil
}

// DropPermits is for work that is known to be over.
type DropPermits []Permit

func (d DropPermits) Apply(head *Head) error {
	head.dropPermits(func(p Permit) bool { return slices.Contains(d, p) })
	return nil
}

// MoveCron names the replica that fires cron ticks from now on.
type MoveCron CronOwner

func (m MoveCron) Apply(head *Head) error {
	head.Cron = new(CronOwner(m))
	return nil
}

// Blame replaces what is held against a revision. With a count of zero, nothing is.
type Blame Crashed

func (b Blame) Apply(head *Head) error {
	head.Crashes = slices.DeleteFunc(head.Crashes, func(c Crashed) bool {
		return c.Revision == b.Revision || b.Revision != head.Ready && c.Revision != head.Ready
	})
	if b.Count > 0 {
		head.Crashes = append(head.Crashes, Crashed(b))
	}
	return nil
}

// revived returns the head for an application that was restored after its deletion had begun. Any
// part may have been undone, so nothing is ready, and what is left is to be done again.
func (h *Head) revived() *Head {
	next := &Head{Holder: h.Holder, NamespaceUID: h.NamespaceUID, SecretUID: h.SecretUID, Mark: h.Mark, Lost: h.Lost, Effects: slices.Clone(h.Effects), Permits: h.Permits}
	for i := range next.Effects {
		if record := &next.Effects[i]; record.Failure == "" {
			record.State, record.Inherited, record.Refusal, record.Unfinished = effects.Pending, true, "", false
		}
	}
	return next
}

// Forget drops those of the given effects whose inverses are refusing, and returns them.
func (l *Ledger) Forget(ctx context.Context, ids []string) (forgotten []effects.Record, _ error) {
	err := l.update(ctx, func(head *Head) error {
		forgotten = slices.DeleteFunc(slices.Clone(head.Effects), func(e effects.Record) bool {
			return e.Refusal == "" || !slices.Contains(ids, e.ID)
		})
		for _, record := range forgotten {
			head.remove(record.ID)
		}
		return nil
	})
	return forgotten, err
}
