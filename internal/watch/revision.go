package watch

import (
	"context"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
)

// revision is one boot of the application.
type revision struct {
	build   Build
	app     *kernel.App
	files   *Files
	network *network

	// servesSince is when it began to serve, as far as polls have seen.
	servesSince time.Time
	cancel      context.CancelFunc
	// started is closed once its targets have run, and ended once it is torn down.
	started, ended chan struct{}
}

func newRevision(build Build, files *Files, all *shared) (*revision, error) {
	r := &revision{build: build, files: files, started: make(chan struct{}), ended: make(chan struct{})}
	var err error
	r.app, err = build.New(func(host kernel.Host) kernel.Host {
		r.network = all.sockets.network(host.Network, r.stop)
		host.Network, host.ClaimTick = r.network, all.ticks.claim
		host.Disk = notingDisk{Disk: host.Disk, written: &all.written}
		host.Stdin = all.input.reader(host.Stdin, r.ended)
		return host
	})
	return r, err
}

func (r *revision) start(ctx context.Context, running *sync.WaitGroup) {
	ctx, r.cancel = context.WithCancel(ctx)
	running.Go(func() {
		defer close(r.ended)
		defer r.cancel()
		defer r.network.close()
		// A revision that is cut short for a newer one has not failed.
		if err := r.app.Serve(ctx, func() { close(r.started) }); err != nil && ctx.Err() == nil {
			r.build.ShowFailure(err, r.app.Report())
		}
		if err := r.app.Teardown(context.WithoutCancel(ctx)); err != nil {
			r.build.ShowFailure(err, kernel.Report{})
		}
	})
}

// stop returns once the revision is torn down.
func (r *revision) stop() {
	r.cancel()
	<-r.ended
}

// whenStarted and whenEnded return, for no revision, a channel that is never ready.
func (r *revision) whenStarted() <-chan struct{} {
	if r == nil {
		return nil
	}
	return r.started
}

func (r *revision) whenEnded() <-chan struct{} {
	if r == nil {
		return nil
	}
	return r.ended
}

func (r *revision) hasStarted() bool {
	select {
	case <-r.started:
		return true
	default:
		return false
	}
}

// isEndless reports whether a revision should take over although its targets still run, as when a loop
// follows its server. A slow migration before the server does not count: it has no ports to take over with.
func (r *revision) isEndless(serving *revision) bool {
	serves := r.app.Held() && (serving == nil || r.network.covers(serving.network))
	if !serves || r.servesSince.IsZero() {
		r.servesSince = time.Now()
	}
	return time.Since(r.servesSince) > endlessAfter
}
