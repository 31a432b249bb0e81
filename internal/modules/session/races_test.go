package session_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// endings are the ways in which ada's only session is ended.
var endings = map[string]func(s site, issued *value.Map){
	"End":    func(s site, issued *value.Map) { s.Call("end", of(issued)...) },
	"EndAll": func(s site, _ *value.Map) { s.Call("endAll", "subject", "ada") },
	"Rotate": func(s site, issued *value.Map) { s.Call("rotate", of(issued)...) },
	"the cap": func(s site, _ *value.Map) {
		for range 3 {
			s.signIn("ada")
		}
	},
}

func TestAUseThatRacesAnEndDoesNotUndoIt(t *testing.T) {
	for name, end := range endings {
		for access, want := range map[string]string{"read roster": "ended", "write record": "ada"} {
			onSite(t, func(t *testing.T, s site) {
				issued := s.signIn("ada")
				time.Sleep(10 * time.Minute)
				s.store.once(access, func() { end(s, issued) })
				assert.Equal(t, want, s.verdict(issued), "%s before %s", name, access)
				assert.Equal(t, "ended", s.verdict(issued), "%s before %s", name, access)
			})
		}
	}
}

func TestARotationThatRacesAnEndGivesNoToken(t *testing.T) {
	for name, end := range endings {
		for _, access := range []string{"read record", "write record", "write roster"} {
			onSite(t, func(t *testing.T, s site) {
				issued := s.signIn("ada")
				var left []any
				s.store.once(access, func() {
					end(s, issued)
					left = s.listed()
				})
				assert.Equal(t, "ERR_SESSION_NOT_FOUND", fault.CodeOf(s.Failure("rotate", of(issued)...)), "%s before %s", name, access)
				assert.Equal(t, left, s.listed())
				assert.Equal(t, "ended", s.verdict(issued))
			})
		}
	}
}

func TestEndAllCatchesARotationThatCameFirst(t *testing.T) {
	onSite(t, func(t *testing.T, s site) {
		issued := s.signIn("ada")
		s.store.once("write roster", func() { issued = s.Call("rotate", of(issued)...) })
		ended := s.Call("endAll", "subject", "ada").At("ended")
		assert.Equal(t, idsOf(issued), ended)
		assert.Equal(t, "ended", s.verdict(issued))
	})
}

func TestAStartThatRacesAnEndDoesNotListTheEndedAgain(t *testing.T) {
	onSite(t, func(t *testing.T, s site) {
		old := s.signIn("ada")
		s.store.once("write roster", func() { s.Call("end", of(old)...) })
		fresh := s.signIn("ada")
		assert.Equal(t, []string{"ended", "ada"}, []string{s.verdict(old), s.verdict(fresh)})
	})
}

func TestParallelCallsKeepTheCapAndRotateOnce(t *testing.T) {
	onSite(t, func(t *testing.T, s site) {
		issued := make([]*value.Map, 8)
		moduletest.Parallel(len(issued), func(i int) bool {
			issued[i] = s.signIn("ada")
			return true
		})
		time.Sleep(3 * time.Minute)
		assert.Equal(t, 3, moduletest.Parallel(len(issued), func(i int) bool { return s.verdict(issued[i]) == "ada" }))

		one := s.signIn("ada")
		time.Sleep(10 * time.Minute)
		assert.Equal(t, 8, moduletest.Parallel(8, func(int) bool { return s.verdict(one) == "ada" }))
		assert.Equal(t, 1, moduletest.Parallel(8, func(int) bool {
			_, err := s.Try("rotate", of(one)...)
			return err == nil
		}))
	})
}

func TestAWriterThatKeepsLosingSaysSo(t *testing.T) {
	onSite(t, func(t *testing.T, s site) {
		issued := s.signIn("ada")
		var key, data string
		for key, data = range s.store.written {
			if strings.Contains(key, "/u/") {
				break
			}
		}
		s.store.intercept(func(access string) error {
			if access == "write roster" {
				s.plant(key, data)
			}
			return nil
		})
		for name, inputs := range map[string][]any{"start": {"principal", user("ada")}, "rotate": of(issued), "end": of(issued), "endAll": {"subject", "ada"}} {
			assert.Equal(t, "ERR_SESSION_CONTENDED", fault.CodeOf(s.Failure(name, inputs...)), name)
		}
		assert.Equal(t, idsOf(issued), s.listed())
	})
}
