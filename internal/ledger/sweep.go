package ledger

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/telo-operator/telo-operator/effects"
)

// parallelUndos is how many objects of one application are undone at a time.
const parallelUndos = 16

// Sweep tries once to undo each effect that is Undoing. The error is that of the ledger itself;
// refusals are in the records.
//
// It keeps the order of UndoInOrder, except among the objects between two actions. Those go side by side,
// each after its dependents. The ones that undoing others may rest on go after them, one by one.
func (l *Ledger) Sweep(ctx context.Context, inverse Inverse, inUse []string) error {
	s := &sweep{ledger: l, inverse: inverse, began: time.Now()}
	steps := stepsOf(l.Head(), inUse)
	for len(steps) > 0 {
		count := slices.IndexFunc(steps, func(s *step) bool { return s.record.Steps != nil })
		if count < 0 {
			count = len(steps)
		}
		count = max(count, 1)
		s.run(ctx, steps[:count])
		steps = steps[count:]
	}
	return cmp.Or(s.failure, l.Flush(ctx))
}

// step is the undoing of one effect.
type step struct {
	record effects.Record
	// after are its dependents, which come earlier in the order.
	after []*step
	// alone is set if it is not undone beside others.
	alone bool
	// gone is set before ended is closed.
	gone  bool
	ended chan struct{}
}

func stepsOf(head *Head, inUse []string) (steps []*step) {
	dependents := map[string][]*step{}
	head.UndoInOrder(inUse, func(id string) bool {
		record, _ := head.Effect(id)
		next := &step{record: record, after: slices.Concat(dependents[id], dependents[record.Group]), ended: make(chan struct{})}
		next.alone = record.Steps != nil || supportsOthers(record) || slices.ContainsFunc(next.after, func(s *step) bool { return s.alone && s.record.Steps == nil })
		for _, need := range record.Needs {
			dependents[need] = append(dependents[need], next)
		}
		steps = append(steps, next)
		return true
	})
	return steps
}

// supportsOthers tells the objects that hold others, or give the rights to undo them, without being read by them.
func supportsOthers(record effects.Record) bool {
	switch object := record.Object; object.Kind {
	case "Namespace", "CustomResourceDefinition":
		return true
	case "ServiceAccount":
		return object.Name == record.ServiceAccount
	default:
		return strings.HasPrefix(object.APIVersion, "rbac.authorization.k8s.io/")
	}
}

// sweep is one round of inverses.
type sweep struct {
	ledger  *Ledger
	inverse Inverse
	began   time.Time

	mu sync.Mutex
	// failure is the ledger's first error. No inverse starts after it.
	failure error
}

// run takes steps that are either one action, or all objects.
func (s *sweep) run(ctx context.Context, steps []*step) {
	var together errgroup.Group
	together.SetLimit(parallelUndos)
	for _, next := range steps {
		if !next.alone {
			together.Go(func() error {
				s.take(ctx, next)
				return nil
			})
		}
	}
	_ = together.Wait() // Errors are in s.failure.
	for _, next := range steps {
		if next.alone {
			s.take(ctx, next)
		}
	}
}

func (s *sweep) take(ctx context.Context, next *step) {
	defer close(next.ended)
	for _, dependent := range next.after {
		<-dependent.ended
		if !dependent.gone {
			return
		}
	}
	if s.fail(nil) != nil {
		return
	}
	outcome := s.ledger.undo(ctx, next.record.ID, s.inverse, s.began)
	if _, refused := errors.AsType[refusal](outcome); !refused && !errors.Is(outcome, ErrPostponed) {
		_ = s.fail(outcome)
	}
	next.gone = outcome == nil
}

// fail returns the first error that it has been given.
func (s *sweep) fail(err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = cmp.Or(s.failure, err)
	return s.failure
}
