package ledger

import (
	"context"
	"errors"
	"slices"

	"github.com/telo-operator/telo-operator/effects"
)

// Inverse undoes a recorded effect. Its error holds no secrets. One that is context.Canceled was
// interrupted, and has not refused.
type Inverse func(ctx context.Context, record effects.Record) error

// Sweep tries once to undo each effect that is Undoing, newest first and dependents before what they
// need. It spares what is in use, and all that a remaining effect needs. The error is that of the
// ledger itself; refusals are in the records.
func (l *Ledger) Sweep(ctx context.Context, inverse Inverse, inUse func(id string) bool) (err error) {
	doomed := slices.DeleteFunc(slices.Clone(l.Head().Effects), func(e effects.Record) bool { return e.State != effects.Undoing })
	slices.Reverse(doomed)
	dependents := map[string][]string{}
	for _, record := range doomed {
		for _, need := range record.Needs {
			dependents[need] = append(dependents[need], record.ID)
		}
	}
	// Records of different revisions can need each other. One that is being visited blocks nothing.
	remains := map[string]bool{}
	var visit func(id string) bool
	visit = func(id string) bool {
		if stays, visited := remains[id]; visited {
			return stays
		}
		remains[id] = false
		stays := inUse(id)
		for _, dependent := range dependents[id] {
			stays = visit(dependent) || stays
		}
		if !stays && err == nil {
			outcome := l.undo(ctx, id, inverse)
			if _, refused := errors.AsType[refusal](outcome); !refused {
				err = outcome
			}
			stays = outcome != nil
		}
		remains[id] = stays
		return stays
	}
	for _, record := range doomed {
		visit(record.ID)
	}
	return err
}

// refusal is the error of an inverse, once it is in its record.
type refusal struct{ error }

func (l *Ledger) undo(ctx context.Context, id string, inverse Inverse) error {
	end, err := l.turns.take(ctx, id)
	if err != nil {
		return err
	}
	defer end()
	record, _ := l.Head().Effect(id)
	if record.State != effects.Undoing {
		return nil
	}
	switch err := inverse(ctx, record); {
	case err == nil:
		return l.update(ctx, func(head *Head) error { head.remove(id); return nil })
	case errors.Is(err, context.Canceled):
		return err
	default:
		if err := l.noteRefusal(ctx, record, err); err != nil {
			return err
		}
		return refusal{err}
	}
}

// noteRefusal writes only the first refusal. The text of later ones goes along with the next write.
func (l *Ledger) noteRefusal(ctx context.Context, record effects.Record, cause error) error {
	note := func(head *Head) error {
		if i := head.index(record.ID); i >= 0 {
			head.Effects[i].Refusal, head.Effects[i].Unfinished = clip(cause.Error(), maxMessage), errors.Is(cause, effects.ErrUnfinished)
		}
		return nil
	}
	if record.Refusal == "" {
		if err := l.update(ctx, note); err == nil || errors.Is(err, ErrDeposed) {
			return err
		}
	}
	// Kept in memory even if it cannot be written, so that the refusal shows and can be forgotten.
	l.mu.Lock()
	defer l.mu.Unlock()
	head := l.Head().clone()
	defer l.head.Store(head)
	return note(head)
}
