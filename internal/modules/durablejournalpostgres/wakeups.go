package durablejournalpostgres

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/modules/internal/broadcast"
	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const reconnectPause = 2 * time.Second

// wakeups tells the workers of all processes that a run is due. They poll too, so one that is lost only
// costs time, and nothing here fails a call.
type wakeups struct {
	r          *kernel.Resource
	connection *sql.Connection
	channel    string
	signal     broadcast.Signal
	// listen starts the listener. A process in which nobody waits for runs spends no connection on one.
	listen func()
}

func (w *wakeups) start(ctx context.Context) error {
	_, err := w.r.Effect(ctx, "listen for runs that are due", func(context.Context) (effects.Inverse, error) {
		listening, stop := context.WithCancel(w.r.Context())
		wanted := make(chan struct{})
		w.listen = sync.OnceFunc(func() { close(wanted) })
		var listener sync.WaitGroup
		listener.Go(func() {
			select {
			case <-wanted:
				w.keepListening(listening)
			case <-listening.Done():
			}
		})
		return func(context.Context) error {
			stop()
			listener.Wait()
			return nil
		}, nil
	})
	return err
}

func (w *wakeups) keepListening(ctx context.Context) {
	for {
		err := w.connection.Listen(ctx, w.channel, w.signal.Fire)
		if errors.Is(err, errors.ErrUnsupported) {
			w.r.Logger().Info("Finds the runs that other processes wake only by polling, because the connection goes through a pooler")
			return
		}
		if w.r.Host().Clock.Sleep(ctx, reconnectPause) != nil {
			return
		}
		w.r.Logger().Debug("Listening again", "error", fault.Describe(err))
	}
}

func (w *wakeups) next() <-chan struct{} {
	w.listen()
	return w.signal.Next()
}

// announce notifies after the commit. A transaction that notifies commits under a lock of the whole
// server, which it would hold while its writes are flushed to disk.
func (w *wakeups) announce(ctx context.Context) {
	w.connection.AfterCommit(ctx, w.r, func(ctx context.Context) {
		w.signal.Fire()
		if _, err := w.connection.Execute(ctx, sql.Statement{Text: "NOTIFY " + sql.Quote(w.channel)}); err != nil {
			w.r.Logger().DebugContext(ctx, "Could not notify other processes", "error", fault.Describe(err))
		}
	})
}
