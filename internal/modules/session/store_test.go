package session_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const unavailable = "ERR_SESSION_STORE_UNAVAILABLE"

func TestAStoreThatFailsIsAnErrorAndChangesNothing(t *testing.T) {
	onSite(t, func(t *testing.T, s site) {
		// The roster is full, and a use is due to be written.
		all := []*value.Map{s.signIn("ada"), s.signIn("ada"), s.signIn("ada")}
		time.Sleep(10 * time.Minute)
		const roster, everything = "read roster,write roster", "read roster,write roster,read record,write record"
		for _, call := range []struct {
			name, accesses string
			inputs         []any
		}{
			{"verifier", "read record,read roster,write record", present(all[0].Text("token"))},
			{"start", everything, []any{"principal", user("ada")}},
			{"rotate", everything, of(all[0])},
			{"end", roster, of(all[0])},
			{"endAll", roster, []any{"subject", "ada"}},
			{"list", "read roster,read record", []any{"subject", "ada"}},
		} {
			for access := range strings.SplitSeq(call.accesses, ",") {
				s.store.intercept(failing(access))
				err := s.Failure(call.name, call.inputs...)
				assert.Equal(t, unavailable, fault.CodeOf(err), "%s at %s", call.name, access)
				assert.NotContains(t, err.Error()+s.Stderr.String(), all[0].Text("token")[22:])
				s.store.intercept(nil)
				assert.Equal(t, idsOf(all...), s.listed(), "%s at %s", call.name, access)
			}
		}
	})
}

func failing(access string) func(string) error {
	return func(next string) error {
		if next == access {
			return assert.AnError
		}
		return nil
	}
}

func TestAnEndHoldsThoughItsRecordCannotBeRetired(t *testing.T) {
	onSite(t, func(t *testing.T, s site) {
		issued := s.signIn("ada")
		s.store.intercept(failing("write record"))
		assert.JSONEq(t, `{"ended":true}`, s.JSON("end", of(issued)...))
		assert.Contains(t, s.Stderr.String(), "stay until they expire")
		time.Sleep(10 * time.Minute)
		assert.Equal(t, "ended", s.verdict(issued))
	})
}

func TestACancelledCallIsNoFailureOfTheStore(t *testing.T) {
	onSite(t, func(t *testing.T, s site) {
		ctx, cancel := context.WithCancel(t.Context())
		s.store.intercept(func(string) error {
			cancel()
			return ctx.Err()
		})
		_, err := s.Invoke(ctx, "list", "subject", "ada")
		assert.Equal(t, fault.Cancelled, fault.CodeOf(err))
	})
}

func TestAStoreThatRefusesANewIDIsInconsistent(t *testing.T) {
	onSite(t, func(t *testing.T, s site) {
		issued := s.signIn("ada")
		s.store.losesPuts = true
		assert.Equal(t, "ERR_SESSION_STORE_INCONSISTENT", fault.CodeOf(s.Failure("start", "principal", user("ada"))))
		assert.Equal(t, "ERR_SESSION_STORE_INCONSISTENT", fault.CodeOf(s.Failure("rotate", of(issued)...)))
		assert.Equal(t, idsOf(issued), s.listed())
	})
}

// Users' stores hold this format, so every later release must pass this test.
func TestFormat1IsReadAndNoOtherIs(t *testing.T) {
	token, id := strings.Repeat("a", 65), "ses_"+strings.Repeat("a", 22)
	owner := fmt.Sprintf("%x", sha256.Sum256([]byte("ada")))
	stored := map[string]string{
		"web/u/" + owner: `{"format":1,"value":[{"id":"` + id + `","deadline":"2000-01-01T02:00:00Z"}]}`,
		"web/s/" + id: fmt.Sprintf(`{"format":1,"value":{"tokenDigest":"%x","owner":%q,
			"principal":{"subject":"ada","issuer":null,"kind":"user","claims":{"level":{"$bigint":"3"}},"scopes":[],"roles":[],
				"permissions":[],"org":null,"amr":["pwd"],"acr":null},
			"authenticatedAt":"1999-12-31T23:00:00Z","createdAt":"2000-01-01T00:00:00Z","lastSeenAt":"2000-01-01T00:00:00Z",
			"idleNanoseconds":1800000000000,"deadline":"2000-01-01T02:00:00Z","persistent":true,"userAgent":"Lynx","address":"192.0.2.1"}}`,
			sha256.Sum256([]byte(token)), owner),
	}
	onSite(t, func(t *testing.T, s site) {
		for key, data := range stored {
			s.plant(key, data)
		}
		assert.Equal(t, int64(3), s.Call("verifier", present(token)...).Map("principal").Map("claims").At("level"))
		now := time.Now().UTC()
		assert.Equal(t, value.ToNative([]any{value.MapOf(
			"id", id, "createdAt", now, "lastSeenAt", now, "expiresAt", now.Add(30*time.Minute), "authenticatedAt", now.Add(-time.Hour),
			"amr", []any{"pwd"}, "acr", nil, "userAgent", "Lynx", "address", "192.0.2.1", "persistent", true,
		)}), value.ToNative(s.Call("list", "subject", "ada").At("sessions")))

		for key, data := range stored {
			for other, want := range map[string]string{
				strings.Replace(data, `"format":1`, `"format":2`, 1): "written by a later release",
				`{"format":1,"value":7}`:                             "cannot be read",
				`{"entries":[]}`:                                     "cannot be read",
				data[:40]:                                            "cannot be read",
			} {
				s.plant(key, other)
				for _, err := range []error{s.Failure("verifier", present(token)...), s.Failure("rotate", "subject", "ada", "sessionId", id)} {
					assert.Equal(t, unavailable, fault.CodeOf(err))
					assert.ErrorContains(t, err, want)
				}
			}
			s.plant(key, data)
		}
		assert.Zero(t, s.store.writes)
	})
}
