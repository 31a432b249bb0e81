package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/effects"
)

// Inverse undoes a recorded effect, and is called for several objects at once.
// It calls fence before it changes anything: with a permit if a
// runner is to do the work, and otherwise with nil. Its error holds no secrets.
type Inverse func(ctx context.Context, record effects.Record, fence func(*Permit) error) error

// ErrPostponed is for an inverse that has neither succeeded nor refused.
var ErrPostponed = errors.New("it cannot be undone just now")

var errPermitted = fmt.Errorf("%w: a runner may still be at work on it", ErrPostponed)

// UndoInOrder visits each effect that is Undoing, newest first and dependents before what they need.
// It spares what is in use, and all that a remaining effect needs. undo reports whether the effect is gone.
func (h *Head) UndoInOrder(inUse []string, undo func(id string) (gone bool)) {
	doomed := slices.DeleteFunc(slices.Clone(h.Effects), func(e effects.Record) bool { return e.State != effects.Undoing })
	slices.Reverse(doomed)
	dependents, groups := map[string][]string{}, map[string]string{}
	for _, record := range doomed {
		groups[record.ID] = record.Group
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
		stays := slices.Contains(inUse, id)
		for _, dependent := range slices.Concat(dependents[id], dependents[groups[id]]) {
			stays = visit(dependent) || stays
		}
		remains[id] = stays || !undo(id)
		return remains[id]
	}
	for _, record := range doomed {
		visit(record.ID)
	}
}

// refusal is the error of an inverse, once it is in its record.
type refusal struct{ error }

// undo runs one inverse. For an object, any write since began serves as the fence.
func (l *Ledger) undo(ctx context.Context, id string, inverse Inverse, began time.Time) error {
	end, err := l.turns.take(ctx, id)
	if err != nil {
		return err
	}
	defer end()
	record, _ := l.lookup(id)
	if record.State != effects.Undoing {
		return nil
	} else if l.Head().IsPermitted(id) {
		return errPermitted
	}
	var unfenced error
	outcome := inverse(ctx, record, func(permit *Permit) error {
		if permit != nil {
			unfenced = l.fence(ctx, BeginUndo{id, permit}.Apply)
		} else {
			unfenced = l.confirm(ctx, began)
		}
		return unfenced
	})
	switch {
	case unfenced != nil:
		return unfenced
	case outcome == nil && record.Object != nil && record.Retain:
		// It is still there, which bears on what holds it. So that is written before the next step.
		return l.commit(ctx, &request{change: FinishUndo{Effect: id}.Apply, ofObject: true})
	case outcome == nil && record.Object != nil:
		isGone := func(*Head) (effects.Record, bool) { return effects.Record{}, false }
		l.note(ctx, &request{change: FinishUndo{Effect: id}.Apply, effect: id, preview: isGone})
		return nil
	case outcome == nil:
		return l.update(ctx, FinishUndo{Effect: id}.Apply)
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(outcome, ErrPostponed):
		return outcome
	}
	if err := l.noteRefusal(ctx, record, outcome); err != nil {
		return err
	}
	return refusal{outcome}
}

// BeginUndo is written before an inverse starts. Permit is nil if the manager runs that itself.
type BeginUndo struct {
	Effect string
	Permit *Permit
}

func (b BeginUndo) Apply(head *Head) error {
	if record, _ := head.Effect(b.Effect); record.State != effects.Undoing {
		return errChanged
	}
	if b.Permit != nil && !slices.Contains(head.Permits, *b.Permit) {
		head.Permits = append(head.Permits, *b.Permit)
	}
	return nil
}

// FinishUndo drops an effect, or notes why its inverse has refused.
type FinishUndo struct {
	Effect  string
	Refusal error
}

func (f FinishUndo) Apply(head *Head) error {
	if f.Refusal == nil {
		head.markHolders(f.Effect)
		head.remove(f.Effect)
	} else if i := head.index(f.Effect); i >= 0 {
		head.Effects[i].Refusal, head.Effects[i].Unfinished = clip(f.Refusal.Error(), maxMessage), errors.Is(f.Refusal, effects.ErrUnfinished)
		head.dropPermits(func(p Permit) bool { return p.Effect == f.Effect })
	}
	return nil
}

// noteRefusal writes only an object's first refusal. The text of later ones goes along with the next write.
func (l *Ledger) noteRefusal(ctx context.Context, record effects.Record, cause error) error {
	note := FinishUndo{Effect: record.ID, Refusal: cause}
	if record.Refusal == "" || record.Steps != nil {
		if err := l.commit(ctx, &request{change: note.Apply, ofObject: record.Object != nil}); err == nil || errors.Is(err, ErrDeposed) {
			return err
		}
	} else if record.Refusal == cause.Error() {
		return nil
	}
	// Kept in memory even if it cannot be written, so that the refusal shows and can be forgotten.
	l.mu.Lock()
	defer l.mu.Unlock()
	head := l.Head().Clone()
	defer l.setHead(head)
	return note.Apply(head)
}
