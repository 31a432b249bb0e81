package session_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/auth"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
	"github.com/telo-operator/telo-operator/internal/modules/kvstorememory"
	"github.com/telo-operator/telo-operator/internal/modules/session"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const spyManifest = `
kind: Telo.Library
metadata: { name: Spy, version: 1.0.0 }
imports: { KvStore: builtin:kv-store }
exports: { kinds: [Store] }
---
kind: Telo.Definition
metadata: { name: Store }
capability: Telo.Provider
extends: KvStore.Store
schema: { type: object, properties: { over: { x-telo-ref: { kind: KvStore.Store, use: dependency } } } }
`

// spy is a store in memory that lets a test step in before an access.
type spy struct {
	kernel.NoInit
	kvstore.Store

	mu sync.Mutex
	// before gets "read" or "write", and "record" or "roster". Its error is the access's.
	before func(access string) error
	// written has the last data of each key.
	written map[string]string
	writes  int
	// losesPuts makes every key look taken.
	losesPuts bool
}

func (s *spy) module() kernel.Module {
	return kernel.Module{Name: "spy", Manifest: spyManifest, Controllers: map[string]kernel.Controller{
		"Store": kernel.Configured(func(_ context.Context, _ *kernel.Resource, config struct{ Over *kernel.Ref }) (_ kernel.Instance, err error) {
			s.written = map[string]string{}
			s.Store, err = kernel.As[kvstore.Store](config.Over)
			return s, err
		}),
	}}
}

func (s *spy) intercept(before func(access string) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.before = before
}

// once lets a rival run to its end just before the next access of a kind.
func (s *spy) once(access string, rival func()) {
	s.intercept(func(next string) error {
		if next == access {
			s.intercept(nil)
			rival()
		}
		return nil
	})
}

func (s *spy) enter(verb, key, data string) error {
	s.mu.Lock()
	before := s.before
	if verb == "write" {
		s.written[key] = data
		s.writes++
	}
	s.mu.Unlock()
	switch {
	case before == nil:
		return nil
	case strings.Contains(key, "/u/"):
		return before(verb + " roster")
	}
	return before(verb + " record")
}

func (s *spy) Get(ctx context.Context, key string) (kvstore.Record, bool, error) {
	if err := s.enter("read", key, ""); err != nil {
		return kvstore.Record{}, false, err
	}
	return s.Store.Get(ctx, key)
}

func (s *spy) PutIfAbsent(ctx context.Context, key string, record kvstore.Record, ttl time.Duration) (bool, error) {
	if err := s.enter("write", key, record.Data); err != nil || s.losesPuts {
		return false, err
	}
	return s.Store.PutIfAbsent(ctx, key, record, ttl)
}

func (s *spy) CompareAndSet(ctx context.Context, key, expected string, record kvstore.Record, ttl time.Duration) (bool, error) {
	if err := s.enter("write", key, record.Data); err != nil {
		return false, err
	}
	return s.Store.CompareAndSet(ctx, key, expected, record, ttl)
}

const resources = `
kind: Spy.Store
metadata: { name: store }
over: { kind: KeyValueStoreMemory.Store }
---
kind: Session.Sessions
metadata: { name: web }
store: !ref store
name: web
idleTimeout: 30m
absoluteLifetime: 2h
persistent: { idleTimeout: 24h, absoluteLifetime: 72h }
maxPerSubject: 3
---
kind: Session.Start
metadata: { name: startStaff }
sessions: { kind: Session.Sessions, store: !ref store, name: staff, idleTimeout: 1h, absoluteLifetime: 1h }
`

// site has a resource of each kind, named as the kind is.
type site struct {
	*moduletest.App
	store *spy
	t     *testing.T
}

// onSite runs a test under a clock that starts with the year 2000, and that sleeping moves.
func onSite(t *testing.T, test func(t *testing.T, s site)) {
	synctest.Test(t, func(t *testing.T) {
		var text strings.Builder
		text.WriteString(resources)
		for _, kind := range []string{"Verifier", "Start", "Rotate", "End", "EndAll", "List"} {
			text.WriteString("---\nkind: Session." + kind + "\nmetadata: { name: " + strings.ToLower(kind[:1]) + kind[1:] + " }\nsessions: !ref web\n")
		}
		store := &spy{}
		app := moduletest.New(t, text.String(), append(needed(), store.module())...)
		test(t, site{App: app.Boot(), store: store, t: t})
	})
}

func needed() []kernel.Module {
	return []kernel.Module{session.Module, auth.Module, kvstore.Module, kvstorememory.Module}
}

func user(subject string) *value.Map {
	return value.MapOf("subject", subject, "issuer", nil, "kind", "user", "claims", value.NewMap(0), "scopes", []any{}, "roles", []any{},
		"permissions", []any{}, "org", nil, "amr", []any{"pwd"}, "acr", nil, "sessionId", nil, "authenticatedAt", nil, "via", "passwords")
}

func present(token string) []any {
	return []any{"presentation", value.MapOf("type", "token", "token", token), "confirmation", value.NewMap(0), "resource", nil}
}

// of returns the inputs that name a session of ada's.
func of(issued *value.Map, more ...any) []any {
	return append([]any{"subject", "ada", "sessionId", issued.At("sessionId")}, more...)
}

func (s site) signIn(subject string, more ...any) *value.Map {
	return s.Call("start", append([]any{"principal", user(subject)}, more...)...)
}

// verdict returns whose a session is, or why it is refused.
func (s site) verdict(issued *value.Map) string {
	answer := s.Call("verifier", present(issued.Text("token"))...)
	return answer.Map("principal").Text("subject") + answer.Text("reason")
}

// listed returns the ids of ada's sessions.
func (s site) listed() (ids []any) {
	for _, info := range s.Call("list", "subject", "ada").List("sessions") {
		ids = append(ids, info.(*value.Map).At("id"))
	}
	return ids
}

func idsOf(issued ...*value.Map) (ids []any) {
	for _, each := range issued {
		ids = append(ids, each.At("sessionId"))
	}
	return ids
}

// plant writes a key behind the module's back.
func (s site) plant(key, data string) {
	held, _, err := s.store.Store.Get(s.t.Context(), key)
	require.NoError(s.t, err)
	won, err := kvstore.Replace(s.t.Context(), s.store.Store, key, held.Version, kvstore.Record{Data: data, Version: held.Version + "+"}, time.Hour)
	require.NoError(s.t, err)
	require.True(s.t, won)
}
