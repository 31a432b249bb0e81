package session

import (
	"context"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type lifetimes struct {
	IdleTimeout, AbsoluteLifetime time.Duration
}

func (l *lifetimes) check(prefix string) error {
	if l != nil && l.IdleTimeout > l.AbsoluteLifetime {
		return fault.New("ERR_SESSION_LIFETIME_INVALID", "%sidleTimeout (%s) is longer than %[1]sabsoluteLifetime (%[3]s)",
			prefix, l.IdleTimeout, l.AbsoluteLifetime)
	}
	return nil
}

type sessionsConfig struct {
	lifetimes
	Store         *kernel.Ref
	Name          string
	Persistent    *lifetimes
	MaxPerSubject int
}

// sessions is the instance of the kind Sessions.
type sessions struct {
	kernel.NoInit
	config sessionsConfig
	store  store
}

func newSessions(ctx context.Context, r *kernel.Resource, config sessionsConfig) (kernel.Instance, error) {
	if err := config.check(""); err != nil {
		return nil, err
	}
	if err := config.Persistent.check("persistent."); err != nil {
		return nil, err
	}
	keys, err := kernel.As[kvstore.Store](config.Store)
	if err != nil {
		return nil, err
	}
	storeResource, err := config.Store.Resource()
	if err != nil {
		return nil, err
	}
	_, err = r.Effect(ctx, "claim the name of the sessions", func(context.Context) (effects.Inverse, error) {
		return kernel.Shared(r, newNames).claim(place{store: storeResource, name: config.Name}, r.Identity())
	})
	return &sessions{config: config, store: store{r: r, keys: keys, name: config.Name}}, err
}

func (s *sessions) Snapshot() (*value.Map, error) {
	return value.MapOf("name", s.config.Name, "maxPerSubject", int64(s.config.MaxPerSubject), "persistent", s.config.Persistent != nil), nil
}

// place is where one set of sessions keeps its records.
type place struct {
	store *kernel.Resource
	name  string
}

// claimant is a resource with the number of its instances: one in a scope has an instance for each call.
type claimant struct {
	identity  string
	instances int
}

// names keeps two of an application's sets from sharing a place, where each would take the other's tokens.
type names struct {
	mu      sync.Mutex
	claimed map[place]*claimant
}

func newNames() *names { return &names{claimed: map[place]*claimant{}} }

func (n *names) claim(at place, identity string) (effects.Inverse, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	holder := n.claimed[at]
	if holder == nil {
		holder = &claimant{identity: identity}
		n.claimed[at] = holder
	}
	if holder.identity != identity {
		return nil, fault.New("ERR_SESSION_NAME_DUPLICATE", "'%s' and '%s' both have the name '%s' on one store, so each would take the other's tokens",
			holder.identity, identity, at.name).WithData(value.MapOf("name", at.name))
	}
	holder.instances++
	return func(context.Context) error {
		n.mu.Lock()
		defer n.mu.Unlock()
		holder.instances--
		if holder.instances == 0 {
			delete(n.claimed, at)
		}
		return nil
	}, nil
}
