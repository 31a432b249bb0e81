package kernel

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// openScopes holds the `with` scopes that a call keeps open because their results contain unread streams. A
// stream may read from a resource of its scope, such as a connection, after the sequence has returned.
// Whatever is still open when the call ends is closed then.
type openScopes struct {
	mu   sync.Mutex
	ends []*func()
}

// add has end called when the call is over. It returns what takes that back.
func (l *openScopes) add(end func()) (remove func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ends = append(l.ends, &end)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.ends = slices.DeleteFunc(l.ends, func(other *func()) bool { return other == &end })
	}
}

// end closes all that is still open, the newest first.
func (l *openScopes) end() {
	l.mu.Lock()
	ends := l.ends
	l.ends = nil
	l.mu.Unlock()
	for _, end := range slices.Backward(ends) {
		(*end)()
	}
}

// afterStreams delays end until every open stream in result has ended, or the call is over. It returns the
// result with those streams wrapped, which the caller must use in place of the original. If there is no
// open stream it reports false, and the caller must call end itself.
func afterStreams(ctx context.Context, result any, end func()) (_ any, arranged bool, _ error) {
	call := callOf(ctx)
	if call == nil || call.locals == nil || !holdsStream(result) {
		return result, false, nil
	}
	end = sync.OnceFunc(end)
	var open atomic.Int64
	var remove func()
	// A stream that stands in two places must stay one stream.
	watched := map[*value.Stream]*value.Stream{}
	rewritten, err := value.Rewrite(result, func(leaf any) (any, bool, error) {
		stream, isStream := leaf.(*value.Stream)
		if !isStream || stream.Released() {
			return nil, false, nil
		}
		if watched[stream] == nil {
			open.Add(1)
			watched[stream] = value.NewStream(stream.Next, func() {
				stream.Close()
				if open.Add(-1) == 0 {
					remove()
					end()
				}
			})
		}
		return watched[stream], true, nil
	})
	if err != nil || len(watched) == 0 {
		return result, false, err
	}
	remove = call.locals.openScopes.add(func() {
		for stream := range watched {
			stream.Close()
		}
		end()
	})
	return rewritten, true, nil
}
