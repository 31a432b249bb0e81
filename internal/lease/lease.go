// Package lease keeps a manager from acting once its lease may have passed to another.
//
// Leader election notices a lost lease only when a renewal has failed for a while. A process that was
// paused, by a signal or a starved node, wakes up before that and goes on as the leader. So each write
// and each command asks here first, whether the last renewal is recent enough that nobody else can have
// won. The ledger's conditional writes catch what slips through between the question and the act.
package lease

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// The timing of the election. A rival waits for Duration after it last saw a renewal.
const (
	Duration      = 15 * time.Second
	RenewDeadline = 10 * time.Second
	// trusted leaves room for clocks that run at different rates, and for a request under way.
	trusted = Duration - 3*time.Second
)

// ErrNotLeading refuses a write of a manager that may have been deposed.
var ErrNotLeading = errors.New("the manager cannot be sure that it still holds its lease")

// Guard is a lock for leader election that knows when it was last renewed.
type Guard struct {
	resourcelock.Interface
	// Now is time.Now, unless a test sets it.
	Now func() time.Time
	// renewed is when the last renewal began. It is nil while the lease is not held.
	renewed atomic.Pointer[time.Time]
}

// NewGuard wraps a lock.
func NewGuard(lock resourcelock.Interface) *Guard { return &Guard{Interface: lock, Now: time.Now} }

func (g *Guard) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return g.write(ctx, record, g.Interface.Create)
}

func (g *Guard) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return g.write(ctx, record, g.Interface.Update)
}

func (g *Guard) write(ctx context.Context, record resourcelock.LeaderElectionRecord, write func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	began, isOurs := g.Now(), record.HolderIdentity == g.Identity()
	if !isOurs {
		g.renewed.Store(nil)
	}
	err := write(ctx, record)
	if err == nil && isOurs {
		g.renewed.Store(&began)
	}
	return err
}

// Leading reports whether the lease is certain to be this manager's.
func (g *Guard) Leading() bool {
	renewed := g.renewed.Load()
	return renewed != nil && g.Now().Sub(*renewed) < trusted
}

// Transport refuses writes while the manager is not leading. The lock must not use it.
func (g *Guard) Transport(next http.RoundTripper) http.RoundTripper { return guarded{g, next} }

type guarded struct {
	guard *Guard
	next  http.RoundTripper
}

func (t guarded) RoundTrip(request *http.Request) (*http.Response, error) {
	// A standby serves its metrics too, and asks who is calling. That stores nothing.
	isReview := strings.HasSuffix(request.URL.Path, "/v1/tokenreviews") || strings.HasSuffix(request.URL.Path, "/v1/subjectaccessreviews")
	if request.Method != http.MethodGet && !isReview && !t.guard.Leading() {
		if request.Body != nil {
			_ = request.Body.Close() // A transport closes it, whatever happens.
		}
		return nil, ErrNotLeading
	}
	return t.next.RoundTrip(request)
}
