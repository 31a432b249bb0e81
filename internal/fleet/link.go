package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	"github.com/telo-operator/telo-operator/internal/text"
)

const (
	// maxReplicas bounds the pods that are dialled for one runner. A tenant can label any pod as one.
	maxReplicas = 256
	// Silence is how long a runner may send nothing before it counts as lost.
	Silence = 10 * time.Second

	firstRedial, lastRedial = 50 * time.Millisecond, 2 * time.Second
	// startingTime is how long a new process may refuse connections without that being trouble.
	startingTime = 3 * time.Second
	// misconductPause keeps a runner that floods or lies from doing so again at once.
	misconductPause = 10 * time.Second
)

// misconduct ends the session of a runner that has broken the protocol.
type misconduct string

func (m misconduct) Error() string { return string(m) }

var errSilent = errors.New("it has stopped answering")

// link keeps a session open with whichever process runs at a place.
type link struct {
	fleet  *Fleet
	group  *group
	cancel context.CancelFunc
	moved  chan struct{}

	place Place
	// since is when the place got its address.
	since time.Time
	// session is nil until the runner has said hello.
	session *session
	// lostAt is when the last session ended.
	lostAt time.Time
	// tried is set once a first connection has succeeded, or has failed for good reason.
	tried bool
	// trouble is why there is no session.
	trouble string
	// lost is what the process was doing when its session ended. It counts once that proves a crash.
	lost *lastWords
}

func (f *Fleet) newLink(g *group, place Place) *link {
	ctx, cancel := context.WithCancel(f.ctx)
	l := &link{fleet: f, group: g, cancel: cancel, moved: make(chan struct{}, 1), place: place, since: time.Now()}
	f.running.Go(func() { l.run(ctx) })
	return l
}

func (l *link) close() {
	l.cancel()
	if l.session != nil {
		l.session.wakeAll()
	}
}

func (l *link) move(place Place) {
	if place.Exits > l.place.Exits && l.session == nil {
		l.blame(place.LastExit)
	}
	if place.Address != l.place.Address {
		l.since, l.trouble = time.Now(), ""
		signal(l.moved)
	}
	l.place = place
}

func signal(ch chan<- struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}

func (l *link) run(ctx context.Context) {
	for delay := firstRedial; ctx.Err() == nil; delay = min(2*delay, lastRedial) {
		l.fleet.mu.Lock()
		address, exits := l.place.Address, l.place.Exits
		l.fleet.mu.Unlock()
		moved := l.moved
		if address != "" && l.fleet.options.Leading() {
			s := newSession(l)
			err := l.connect(ctx, s, address)
			if l.ended(s, exits, err) {
				delay = firstRedial
			}
			if _, misbehaved := errors.AsType[misconduct](err); misbehaved {
				delay, moved = misconductPause, nil
			}
		}
		select {
		case <-ctx.Done():
		case <-moved:
		case <-time.After(delay):
		}
	}
}

// connect runs a session until it ends, and returns why.
func (l *link) connect(ctx context.Context, s *session, address string) error {
	authority, err := l.fleet.Authority(ctx)
	if err != nil {
		return err
	}
	config, err := authority.ClientConfig(l.group.key.ServerName())
	if err != nil {
		return err
	}
	// Fixed windows keep what a runner sends from piling up in buffers.
	const window = 256 << 10
	conn, err := grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(credentials.NewTLS(config)), grpc.WithNoProxy(),
		grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window), grpc.WithMaxHeaderListSize(8<<10))
	if err != nil {
		return err
	}
	defer conn.Close()
	return s.run(ctx, conn)
}

// ended notes the end of a session, and reports whether it had begun.
func (l *link) ended(s *session, exitsBefore int, err error) bool {
	f := l.fleet
	f.mu.Lock()
	defer f.mu.Unlock()
	began, was := l.session == s, l.trouble
	_, misbehaved := errors.AsType[misconduct](err)
	failure := text.Printable(status.Convert(err).Message(), text.MaxName)
	switch {
	case misbehaved:
		l.trouble = "the manager has dropped its runner: " + failure
	case errors.Is(err, errSilent):
		l.trouble = "its runner does not answer"
	case !began && time.Since(l.since) > startingTime:
		l.trouble = "the manager cannot reach its runner: " + failure
	}
	if began {
		l.session, l.lost, l.since = nil, s.lastWords(), time.Now()
		l.lostAt = l.since
		if l.place.Exits > exitsBefore {
			l.blame(l.place.LastExit)
		}
		s.wakeAll()
	}
	s.release()
	if l.trouble != was && f.ctx.Err() == nil {
		f.options.Log.Info("Lost a runner", "namespace", l.group.key.Namespace, "runner", l.group.key.Name, "cause", l.trouble)
	}
	if began || l.trouble != was {
		l.tried = true
		f.wakeUsers(l.group)
	}
	return began
}

// began makes a session the link's.
func (l *link) began(s *session) {
	if l.lost != nil && l.lost.instance != s.instance {
		l.blame("")
	}
	l.session, l.lost, l.tried, l.trouble = s, nil, true, ""
	s.wakeAll()
	l.fleet.wakeUsers(l.group)
}

// lastWords is what a process was last known to do.
type lastWords struct {
	instance string
	// ending is set if it had been told to end.
	ending bool
	// busiest is set if memory was short.
	busiest string
	// working has the applications that were booting, with their revisions, or undoing, with none.
	working map[string]string
}

// blame tells the applications that may have ended the process. If memory was short that is the
// busiest one, and otherwise each that was booting or undoing.
func (l *link) blame(how string) {
	words := l.lost
	l.lost = nil
	if words == nil || words.ending {
		return
	}
	suspects := words.working
	if words.busiest != "" {
		how, suspects = "ran out of memory", map[string]string{words.busiest: words.working[words.busiest]}
	}
	g := l.group
	g.lately, g.latelyAt = cmp.Or(how, "ended and was started again"), time.Now()
	if g.blamed = words.busiest != "" && !g.key.Dedicated; g.blamed {
		g.lately += fmt.Sprintf(" while the application %s was the busiest", words.busiest)
	}
	for app, booting := range suspects {
		if g.ns.heard[app] {
			g.ns.crashes[app] = append(g.ns.crashes[app], Crash{How: cmp.Or(how, "ended"), Booting: booting, Sole: len(suspects) == 1})
			l.fleet.wake(g, app)
		}
	}
}
