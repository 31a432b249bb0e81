package host

import (
	"context"
	"encoding/json"
	"maps"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel"
)

// lookups are one boot's queries of the cluster, through the manager. It implements kernel.Lookups.
type lookups struct {
	caller caller

	mu sync.Mutex
	// known has the last answers, by the JSON of their queries.
	known map[string]keptLookup
	// restored is what a boot may go by that has no manager to ask. It is not changed.
	restored map[string]keptLookup
}

// keptLookup is what booting without the manager takes of one query.
type keptLookup struct {
	Found runner.Found
	// Foreign is set for the Secrets of another namespace. No copy of them is stored in this one.
	Foreign bool `json:",omitempty"`
}

func newLookups(from caller, restored *kept) *lookups {
	l := &lookups{caller: from, known: map[string]keptLookup{}}
	if restored != nil {
		l.restored = restored.Lookups
	}
	return l
}

func (l *lookups) snapshot() map[string]keptLookup {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.known)
}

func keyOf(query effects.Query) string {
	key, _ := json.Marshal(query) // It has only text.
	return string(key)
}

func (l *lookups) keep(query effects.Query, found runner.Found) {
	l.mu.Lock()
	defer l.mu.Unlock()
	isForeign := query.IsSecret() && query.Namespace != "" && query.Namespace != l.caller.manager.namespace
	l.known[keyOf(query)] = keptLookup{Found: found, Foreign: isForeign}
}

func (l *lookups) Find(ctx context.Context, query effects.Query) (_ kernel.Found, err error) {
	answer, isRestored := l.restored[keyOf(query)]
	if !isRestored {
		if answer.Found, err = ask(ctx, l.caller, runner.ReadLookup, query); err != nil {
			return kernel.Found{}, err
		}
	}
	l.keep(query, answer.Found)
	return parseFound(answer.Found)
}

// Follow asks again whenever the manager ends the request, as for a boot that it does not know yet.
func (l *lookups) Follow(ctx context.Context, query effects.Query, report func(kernel.Found, error)) {
	var delays backoff
	for ctx.Err() == nil {
		err := follow(ctx, l.caller, runner.FollowLookup, query, func(found runner.Found) bool {
			// The boot may go on without acting on an absence. If it does act, another boot follows.
			if len(found.Objects) > 0 {
				l.keep(query, found)
			}
			report(parseFound(found))
			return true
		})
		if isPastLimit(err) {
			report(kernel.Found{}, err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(delays.next()):
		}
	}
}

func parseFound(found runner.Found) (kernel.Found, error) {
	if found.Failure != nil {
		return kernel.Found{}, errorOf(found.Failure)
	}
	parsed := kernel.Found{Description: found.Description}
	for _, data := range found.Objects {
		object, err := parseObject(data)
		if err != nil {
			return kernel.Found{}, err
		}
		parsed.Objects = append(parsed.Objects, object)
	}
	return parsed, nil
}
