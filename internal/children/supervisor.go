package children

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/pki"
)

const (
	firstRestart, lastRestart = 100 * time.Millisecond, 5 * time.Second
	// steadyTime is how long a process must live for its end to be no reason to wait longer.
	steadyTime = 10 * time.Second
	// deadTime is how long a process may be out of touch before it is killed, as by a liveness probe.
	deadTime = fleet.Silence
	// stopTime is longer than a runner gives its own shutdown. One that has hung gets replaceTime,
	// since its applications are down until the next has started.
	stopTime, replaceTime = 20 * time.Second, 2 * time.Second
)

// supervisor keeps one runner alive for as long as it is needed.
type supervisor struct {
	*Provider
	key              fleet.Key
	changed, replace chan struct{}

	home  home
	place fleet.Place
}

func (s *supervisor) run(ctx context.Context) {
	for delay := firstRestart; s.awaitLead(ctx); delay = min(2*delay, lastRestart) {
		select {
		case <-s.changed:
		default:
		}
		needed := len(s.fleet.Demand(s.key).Users) > 0
		began := time.Now()
		child, err := s.obtain(ctx, needed)
		var trouble string
		switch {
		case err != nil:
			trouble = describeStart(err)
		case child == nil:
			s.fleet.Observe(s.key, fleet.Observation{Wanted: 1})
			if s.retire(s) {
				return
			}
			continue
		case !s.supervise(ctx, child):
			delay = firstRestart / 2
			continue
		case time.Since(began) > steadyTime:
			delay = firstRestart
		case delay == lastRestart:
			trouble = "its runner keeps ending: it " + s.place.LastExit
		}
		s.observe(trouble)
		select {
		case <-ctx.Done():
		case <-time.After(delay):
		}
	}
}

// awaitLead comes before a process is started or stopped. It returns false once ctx is done.
func (s *supervisor) awaitLead(ctx context.Context) bool {
	for ctx.Err() == nil && !s.options.Leading() {
		time.Sleep(firstRestart)
	}
	return ctx.Err() == nil
}

func (s *supervisor) observe(trouble string) {
	seen := fleet.Observation{Wanted: 1, Trouble: trouble}
	if s.place.ID != "" {
		seen.Places = []fleet.Place{s.place}
	}
	s.fleet.Observe(s.key, seen)
}

// obtain returns the process that is there already, or else a new one if one is needed.
func (s *supervisor) obtain(ctx context.Context, needed bool) (*child, error) {
	authority, err := s.fleet.Authority(ctx)
	if err != nil {
		return nil, err
	}
	machine, _ := os.Hostname() // It only tells machines apart.
	s.home = home(filepath.Join(os.TempDir(), "telo-runner-"+authority.Fingerprint()+"-"+s.key.Digest()))
	s.place.ID, s.place.Current = machine+"/"+authority.PublicID(), true
	if found, err := s.home.find(); found != nil || err != nil || !needed {
		return found, err
	}
	arguments, err := s.options.Arguments(ctx, s.key.Namespace)
	if err != nil {
		return nil, err
	}
	if err := s.home.certify(authority, s.key); err != nil {
		return nil, err
	}
	return s.home.start(s.options, append(arguments, "--namespace="+s.key.Namespace))
}

// supervise returns once the process has ended or is left to the next manager. It reports whether it
// ended unasked.
func (s *supervisor) supervise(ctx context.Context, c *child) (crashed bool) {
	s.place.Address, s.place.Down, s.place.Routed = c.address, false, true
	s.observe("")
	defer func() { s.place.Address, s.place.Down, s.place.Routed = "", true, false }()
	select {
	case <-s.replace:
	default:
	}
	// One that was taken over may not be needed any more.
	signal(s.changed)
	checks, renewals := time.NewTicker(time.Second), time.NewTicker(pki.RenewEvery)
	defer checks.Stop()
	defer renewals.Stop()
	for {
		select {
		case <-c.ended:
			s.place.Exits, s.place.LastExit = s.place.Exits+1, c.how
			s.options.Log.Info("A runner has ended", "namespace", s.key.Namespace, "cause", c.how)
			return true
		case <-ctx.Done():
			if s.options.Outlast == 0 {
				c.stop(stopTime)
				s.home.remove()
			}
			return false
		case <-s.replace:
			if !s.awaitLead(ctx) {
				continue
			}
			s.options.Log.Info("Replacing a runner in which a boot does not stop", "namespace", s.key.Namespace)
			c.stop(replaceTime)
			return false
		case <-s.changed:
			if !s.awaitLead(ctx) {
				continue
			}
			if demand := s.fleet.Demand(s.key); len(demand.Users) == 0 && demand.Complete {
				c.stop(replaceTime)
				s.home.remove()
				return false
			}
		case <-checks.C:
			if s.fleet.Unreachable(s.key, s.place.ID) > deadTime {
				s.options.Log.Info("Killing a runner that does not answer", "namespace", s.key.Namespace)
				c.signal(syscall.SIGKILL)
			}
		case <-renewals.C:
			if authority, err := s.fleet.Authority(ctx); err == nil {
				_ = s.home.certify(authority, s.key) // There are thirty more tries before it expires.
			}
		}
	}
}
