package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/effects"
)

// Inverse undoes a recorded effect. It calls fence before it changes anything: with a permit if a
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
		stays := slices.Contains(inUse, id)
		for _, dependent := range dependents[id] {
			stays = visit(dependent) || stays
		}
		remains[id] = stays || !undo(id)
		return remains[id]
	}
	for _, record := range doomed {
		visit(record.ID)
	}
}

// Sweep tries once to undo each effect that is Undoing. The error is that of the ledger itself;
// refusals are in the records.
func (l *Ledger) Sweep(ctx context.Context, inverse Inverse, inUse []string) (err error) {
	var fenced bool
	l.Head().UndoInOrder(inUse, func(id string) bool {
		if err != nil {
			return false
		}
		outcome := l.undo(ctx, id, inverse, &fenced)
		if _, refused := errors.AsType[refusal](outcome); !refused && !errors.Is(outcome, ErrPostponed) {
			err = outcome
		}
		return outcome == nil
	})
	return err
}

// refusal is the error of an inverse, once it is in its record.
type refusal struct{ error }

// undo sets fenced if it ends with a write, which then serves as the fence of the next inverse.
func (l *Ledger) undo(ctx context.Context, id string, inverse Inverse, fenced *bool) error {
	justWritten := *fenced && !l.turns.isTaken(id)
	*fenced = false
	end, err := l.turns.take(ctx, id)
	if err != nil {
		return err
	}
	defer end()
	record, _ := l.Head().Effect(id)
	if record.State != effects.Undoing {
		return nil
	} else if l.Head().IsPermitted(id) {
		return errPermitted
	}
	var unfenced error
	outcome := inverse(ctx, record, func(permit *Permit) error {
		if permit != nil || !justWritten {
			unfenced = l.fence(ctx, BeginUndo{id, permit}.Apply)
		}
		return unfenced
	})
	switch {
	case unfenced != nil:
		return unfenced
	case outcome == nil:
		err = l.update(ctx, FinishUndo{Effect: id}.Apply)
		*fenced = err == nil
		return err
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
		if err := l.update(ctx, note.Apply); err == nil || errors.Is(err, ErrDeposed) {
			return err
		}
	}
	// Kept in memory even if it cannot be written, so that the refusal shows and can be forgotten.
	l.mu.Lock()
	defer l.mu.Unlock()
	head := l.Head().Clone()
	defer l.setHead(head)
	return note.Apply(head)
}
