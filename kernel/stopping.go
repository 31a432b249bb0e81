package kernel

import (
	"context"
	"sync"

	"github.com/telo-operator/telo-operator/effects"
)

// stoppers holds what must stop before any resource of an application is torn down.
type stoppers struct{ all sync.Map }

// StopFirst has stop called once: when the application's teardown begins, or when the frame that ctx belongs
// to is unwound. It is for work that uses resources which are not torn down after its own, as steps do.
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
