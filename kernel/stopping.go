package kernel

import (
	"context"
	"sync"

	"github.com/telo-operator/telo-operator/effects"
)

// stoppers holds what must stop before any resource of an application is torn down.
type stoppers struct{ all sync.Map }

// StopFirst registers stop as an effect's inverse, and also has it called when the application's teardown
// begins, before any resource is torn down. Whichever comes first calls it, and only once.
//
// Teardown goes in the reverse order of init, which protects only the resources that r depends on. Use
// StopFirst for background work that reaches others too, as a workflow's steps do.
func (r *Resource) StopFirst(ctx context.Context, reason string, stop func()) error {
	_, err := r.Effect(ctx, reason, func(context.Context) (effects.Inverse, error) {
		once, known := new(sync.OnceFunc(stop)), &r.app.stoppers.all
		known.Store(once, nil)
		return func(context.Context) error {
			(*once)()
			known.Delete(once)
			return nil
		}, nil
	})
	return err
}

func (s *stoppers) stop() {
	var stopping sync.WaitGroup
	for key := range s.all.Range {
		if stop, is := key.(*func()); is {
			stopping.Go(*stop)
		}
	}
	stopping.Wait()
}
