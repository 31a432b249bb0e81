package session_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestASessionGivesBackItsPrincipal(t *testing.T) {
	onSite(t, func(t *testing.T, s site) {
		claims := value.MapOf("level", int64(3), "since", time.Now().UTC(), "note", "<\x00é>")
		given := user("ada").Merge(value.MapOf("claims", claims, "roles", []any{"clerk"}, "acr", "low", "sessionId", "another"))
		issued := s.Call("start", "principal", given)
		assert.Regexp(t, `^[0-9A-Za-z]{65}$`, issued.At("token"))
		assert.Equal(t, "ses_"+issued.Text("token")[:22], issued.At("sessionId"))
		assert.Nil(t, issued.At("cookieExpiresAt"))

		caller := s.Call("verifier", present(issued.Text("token"))...).Map("principal")
		want := given.Merge(value.MapOf("sessionId", issued.At("sessionId"), "authenticatedAt", time.Now().UTC(), "via", "verifier"))
		assert.Equal(t, value.ToNative(want), value.ToNative(caller))
		assert.IsType(t, int64(0), caller.Map("claims").At("level"))

		require.Len(t, s.store.written, 2)
		assert.NotContains(t, fmt.Sprint(s.store.written)+s.Stderr.String(), issued.Text("token")[22:])
	})
}

func TestATokenThatIsNotASessionsIsRefused(t *testing.T) {
	onSite(t, func(t *testing.T, s site) {
		token := s.signIn("ada").Text("token")
		staff := s.Call("startStaff", "principal", user("ada")).Text("token")
		for _, unknown := range []string{strings.Repeat("0", 65), token[:22] + staff[22:], staff} {
			assert.JSONEq(t, `{"refused":true,"reason":"unknown","challenge":null}`, s.JSON("verifier", present(unknown)...))
		}

		s.store.intercept(func(string) error { return assert.AnError })
		for _, malformed := range []string{"", token[1:], token + "0", token + "\n", token[1:] + "/", "ses_" + token[:22], token[2:] + "é"} {
			assert.Equal(t, "malformed", s.Call("verifier", present(malformed)...).At("reason"))
		}
		basic := value.MapOf("type", "basic", "username", "ada", "password", token)
		assert.Equal(t, "malformed", s.Call("verifier", "presentation", basic, "confirmation", value.NewMap(0), "resource", nil).At("reason"))
	})
}

func TestUseKeepsASessionUntilItsDeadline(t *testing.T) {
	onSite(t, func(t *testing.T, s site) {
		busy, idle := s.signIn("ada"), s.signIn("ada")
		s.store.writes = 0
		for minute := 1; minute < 120; minute++ {
			time.Sleep(time.Minute)
			require.Equal(t, "ada", s.verdict(busy), minute)
			if minute == 30 {
				assert.Equal(t, 10, s.store.writes)
				assert.Equal(t, "expired", s.verdict(idle))
				assert.Equal(t, idsOf(busy), s.listed())
			}
		}
		time.Sleep(time.Minute)
		assert.Equal(t, "expired", s.verdict(busy))
		assert.Equal(t, "unknown", s.verdict(idle))
	})
}

func TestAPersistentSessionHasItsOwnLifetimes(t *testing.T) {
	onSite(t, func(t *testing.T, s site) {
		signedIn := time.Now().Add(-time.Hour)
		kept := s.Call("start", "principal", user("ada").With("authenticatedAt", signedIn), "persistent", true, "userAgent", "Lynx")
		assert.Equal(t, time.Now().Add(72*time.Hour).UTC(), kept.At("cookieExpiresAt"))
		// A shorter session must not take the user's list with it.
		s.signIn("ada")
		time.Sleep(23 * time.Hour)
		assert.Equal(t, "ada", s.verdict(kept))
		day := func(day, hour int) time.Time { return time.Date(2000, 1, day, hour, 0, 0, 0, time.UTC) }
		assert.Equal(t, value.ToNative([]any{value.MapOf(
			"id", kept.At("sessionId"), "createdAt", day(1, 0), "lastSeenAt", day(1, 23), "expiresAt", day(2, 23), "authenticatedAt", day(0, 23),
			"amr", []any{"pwd"}, "acr", nil, "userAgent", "Lynx", "address", nil, "persistent", true,
		)}), value.ToNative(s.Call("list", "subject", "ada").At("sessions")))
	})
}

func TestInputsThatMakeNoSessionAreRefused(t *testing.T) {
	onSite(t, func(t *testing.T, s site) {
		issued := s.signIn("ada")
		for _, err := range []error{
			s.Failure("startStaff", "principal", user("ada"), "persistent", true),
			s.Failure("start", "principal", user("")),
			s.Failure("start", "principal", user("ad\xff")),
			s.Failure("rotate", of(issued, "principal", user("bob"))...),
			s.Failure("rotate", "subject", "ada", "sessionId", issued.At("token")),
			s.Failure("end", "subject", "ada", "sessionId", issued.At("token")),
			s.Failure("endAll", "subject", "ada", "except", issued.At("token")),
		} {
			assert.Equal(t, fault.InputInvalid, fault.CodeOf(err), err)
			assert.NotContains(t, fmt.Sprint(err, value.ToNative(fault.From(err).Data)), issued.Text("token")[22:])
		}
		assert.Equal(t, idsOf(issued), s.listed())
	})
}

func TestEndingTouchesOnlyTheSessionsThatAreNamed(t *testing.T) {
	onSite(t, func(t *testing.T, s site) {
		first, second, third, bobs := s.signIn("ada"), s.signIn("ada"), s.signIn("ada"), s.signIn("bob")
		assert.JSONEq(t, `{"ended":false}`, s.JSON("end", of(bobs)...))
		assert.JSONEq(t, `{"ended":true}`, s.JSON("end", of(first)...))
		assert.JSONEq(t, `{"ended":false}`, s.JSON("end", of(first)...))
		assert.Equal(t, idsOf(second), s.Call("endAll", "subject", "ada", "except", third.At("sessionId")).At("ended"))
		assert.Equal(t, []string{"ended", "ended", "ada"}, []string{s.verdict(first), s.verdict(second), s.verdict(third)})
		assert.Equal(t, idsOf(third), s.Call("endAll", "subject", "ada", "except", nil).At("ended"))
		assert.JSONEq(t, `{"ended":[]}`, s.JSON("endAll", "subject", "ada"))
		assert.JSONEq(t, `{"sessions":[]}`, s.JSON("list", "subject", "ada"))
		assert.Equal(t, []string{"ended", "bob"}, []string{s.verdict(third), s.verdict(bobs)})

		time.Sleep(time.Minute)
		assert.Equal(t, "unknown", s.verdict(first), "its record no longer takes room")
	})
}

func TestTheOldestSessionMakesRoomUnlessOneHasExpired(t *testing.T) {
	onSite(t, func(t *testing.T, s site) {
		oldest, kept := s.signIn("ada"), s.signIn("ada", "persistent", true)
		s.signIn("ada")
		assert.Equal(t, idsOf(oldest), s.signIn("ada").At("ended"))
		assert.Equal(t, "ended", s.verdict(oldest))

		time.Sleep(time.Hour)
		newest := s.signIn("ada")
		assert.Empty(t, newest.At("ended"))
		assert.Equal(t, idsOf(kept, newest), s.listed())
	})
}

func TestRotationChangesTheTokenAndNotTheDeadline(t *testing.T) {
	onSite(t, func(t *testing.T, s site) {
		began := time.Now().UTC()
		old, later := s.signIn("ada", "persistent", true), s.signIn("ada")
		time.Sleep(10 * time.Minute)
		raised := s.Call("rotate", of(old, "principal", user("ada").Merge(value.MapOf("roles", []any{"admin"}, "acr", "high")))...)
		again := s.Call("rotate", of(raised)...)
		assert.Equal(t, []string{"ended", "ended"}, []string{s.verdict(old), s.verdict(raised)})
		assert.Equal(t, old.At("cookieExpiresAt"), again.At("cookieExpiresAt"))
		assert.Equal(t, idsOf(again, later), s.listed())
		caller := s.Call("verifier", present(again.Text("token"))...).Map("principal")
		assert.Equal(t, []any{[]any{"admin"}, "high", began}, []any{caller.At("roles"), caller.At("acr"), caller.At("authenticatedAt")})

		time.Sleep(20 * time.Minute)
		bobs := s.signIn("bob")
		for _, gone := range []*value.Map{old, later, bobs} {
			assert.Equal(t, "ERR_SESSION_NOT_FOUND", fault.CodeOf(s.Failure("rotate", of(gone)...)))
		}
		assert.Equal(t, "bob", s.verdict(bobs))
	})
}

func TestLifetimesAndNamesThatCannotWorkAreRefused(t *testing.T) {
	const fine = "idleTimeout: 1h, absoluteLifetime: 1h"
	build := func(fields string) *moduletest.App {
		return moduletest.New(t, `
{ kind: KeyValueStoreMemory.Store, metadata: { name: store } }
---
{ kind: Session.Sessions, metadata: { name: first }, store: !ref store, name: web, `+fine+` }
---
{ kind: Session.Sessions, metadata: { name: second }, `+fields+` }`, needed()...)
	}
	const other = "store: !ref store, name: staff, "
	for fields, want := range map[string]string{
		other + "idleTimeout: 2h, absoluteLifetime: 1h":                          "an `idleTimeout` that is longer",
		other + fine + ", persistent: { idleTimeout: 2d, absoluteLifetime: 1d }": "an `idleTimeout` that is longer",
		other + "idleTimeout: 0s, absoluteLifetime: 1h":                          "idleTimeout",
		"store: !ref store, name: web, " + fine:                                  "shares its `name`",
	} {
		assert.Contains(t, fmt.Sprint(build(fields).Compile().Diagnostics.Errors()), want)
	}
	// What is computed shows only at the start.
	for fields, want := range map[string]string{
		other + `idleTimeout: !cel "duration('2h')", absoluteLifetime: 1h`:                          "ERR_SESSION_LIFETIME_INVALID",
		other + fine + `, persistent: { idleTimeout: !cel "duration('2h')", absoluteLifetime: 1h }`: "ERR_SESSION_LIFETIME_INVALID",
		`store: !ref store, name: !cel "'w' + 'eb'", ` + fine:                                       "ERR_SESSION_NAME_DUPLICATE",
	} {
		err := build(fields).Run()
		require.Error(t, err, fields)
		assert.Contains(t, fault.Describe(err), want)
	}
	assert.NoError(t, build("store: { kind: KeyValueStoreMemory.Store }, name: web, "+fine).Run())
}
