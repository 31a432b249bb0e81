package httpserver_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

const nestedFiles = `
  - { request: { method: GET, path: "/{team}/notes" }, returns: [{ status: 204 }] }
-- public/index.html --
open
-- public/staff/index.html --
secret
-- public/staff/pay.txt --
secret`

var spellings = []string{"/staff/pay.txt", "//staff/pay.txt", "/./staff/pay.txt", "/%2e/staff/pay.txt", "/staff%2Fpay.txt", "/%73taff/pay.txt", "/staff/", "/staff"}

func TestAnOpenMountServesNoFileOfARestrictedOneWithinIt(t *testing.T) {
	for _, fallback := range []string{"false", "true"} {
		s := protect(t, `
mounts:
  - mount: { kind: Http.Static, root: !module-path ./public, maxAge: 60, spaFallback: `+fallback+` }
    authentication: { anonymous: allow }
  - path: /staff
    mount: { kind: Http.Static, root: !module-path ./public/staff, maxAge: 60 }
    authentication: { verifiers: [`+bearer+`] }`, nestedFiles)
		s.start()
		for _, path := range spellings {
			assert.NotContains(t, s.get(path).body, "secret", path)
		}
		assert.Equal(t, "public, max-age=60", s.get("/index.html").header.Get("Cache-Control"))
		admitted := s.get("/staff/pay.txt", "Authorization", "Bearer good-ada")
		assert.Contains(t, admitted.body, "secret")
		assert.Equal(t, "private, max-age=60", admitted.header.Get("Cache-Control"))
	}
}

func TestNoSpellingOfAPathGetsRoundAPolicy(t *testing.T) {
	s := protect(t, `
mounts:
  - mount: { kind: Http.Static, root: !module-path ./public }
    authorization: { action: read, policy: { kind: Authz.CelPolicy, rules: [{ when: !cel "!context.path.startsWith('/staff/')" }] } }
  - path: /api
    mount: !ref api
    authorization: { action: read, policy: { kind: Authz.CelPolicy, rules: [{ when: !cel "context.path.startsWith('/api/all/')" }] } }`, nestedFiles)
	s.start()
	for _, path := range spellings {
		assert.NotContains(t, s.get(path).body, "secret", path)
	}
	assert.Equal(t, "private", s.get("/index.html").header.Get("Cache-Control"))
	assert.Equal(t, http.StatusNoContent, s.get("/api/%61ll/notes").status)
	assert.Equal(t, http.StatusForbidden, s.get("/api/all%2Fboard/notes").status)
}
