package httpserver_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCookiesAreSetAndClearedWithTheirDeclaredScope(t *testing.T) {
	s := pinnedRoutes(t, present, "", `
  - request: { method: GET, path: /in, schema: { query: { type: object, properties: { id: { type: string } } } } }
    returns:
      - status: 204
        cookies:
          - { cookie: !ref session , value: !cel request.query.id, maxAge: 24h }
          - { cookie: { kind: Dispatch.SecureCookie, name: wide, domain: a.test, path: /app, sameSite: None, partitioned: true }, value: '"q"' }
          - cookie: { kind: Dispatch.UnprefixedCookie, name: plain, secure: false, httpOnly: false, sameSite: Strict }
            expires: !cel "timestamp('2040-01-02T03:04:05+01:00')"
  - request: { method: GET, path: /out }
    returns:
      - { status: 200, cookies: [{ cookie: !ref session , maxAge: 0s }], content: { text/plain: { body: !cel resources.session.name } } }
---
kind: Dispatch.HostCookie
metadata: { name: session }
name: session
`).start()
	assert.Equal(t, []string{
		"__Host-session=abc; Path=/; Max-Age=86400; Secure; HttpOnly; SameSite=Lax",
		`__Secure-wide="q"; Domain=a.test; Path=/app; Secure; HttpOnly; SameSite=None; Partitioned`,
		"plain=; Path=/; Expires=Mon, 02 Jan 2040 02:04:05 GMT; SameSite=Strict",
	}, s.get("/in?id=abc").header["Set-Cookie"])

	cleared := s.get("/out")
	assert.Equal(t, "__Host-session", cleared.body)
	assert.Equal(t, []string{"__Host-session=; Path=/; Max-Age=0; Expires=Thu, 01 Jan 1970 00:00:00 GMT; Secure; HttpOnly; SameSite=Lax"}, cleared.header["Set-Cookie"])

	widened := s.get("/in?id=a%3B%20Domain=b.test")
	assert.Equal(t, 500, widened.status)
	assert.Empty(t, widened.header["Set-Cookie"])
	assert.Contains(t, s.Stderr.String(), "ERR_COOKIE_VALUE_INVALID")
}

func TestACookieThatBrowsersWouldDropIsRefused(t *testing.T) {
	for _, cookie := range []string{
		"HostCookie, name: a, domain: a.test", "HostCookie, name: 'a;b'", "UnprefixedCookie, name: __host-a",
		"UnprefixedCookie, name: a, secure: false, sameSite: None", "UnprefixedCookie, name: a, secure: false, partitioned: true",
		"SecureCookie, name: a, path: app", "SecureCookie, name: a, domain: 'a.test; Path=/'",
	} {
		s := pinnedRoutes(t, present, "", " []\n---\n{ metadata: { name: cookie }, kind: Dispatch."+cookie+" }")
		assert.Regexp(t, "^SCHEMA_VIOLATION", s.problems(), cookie)
	}
}

func TestCookiesAreReadAsTheyWereSent(t *testing.T) {
	s := pinnedRoutes(t, present, "openapi: { info: { title: T, version: '1' } }", `
  - request: { method: GET, path: / }
    returns: [{ status: 200, content: { application/json: { body: !cel request.cookies } } }]
  - request: { method: GET, path: /typed, schema: { cookies: { type: object, required: [dark], properties: { dark: { type: boolean } } } } }
    returns: [{ status: 200, content: { application/json: { body: !cel "!request.cookies.dark" } } }]
`)
	s.Rewrite("mounts: [", "mounts: [{ path: /docs, mount: { kind: Http.Reference } }, ")
	s.start()
	assert.Equal(t, `{"a":"1=2","b":"\"x%20\"","c":"{\"n\":1}"}`, s.get("/", "Cookie", `a=1=2; bare; b="x%20";a=3`, "Cookie", `c={"n":1}`).body)
	assert.Equal(t, "false", s.get("/typed", "Cookie", "dark=true").body)
	assert.Contains(t, s.get("/typed").body, `"pointer":"/cookies/dark"`)
	assert.Contains(t, s.get("/docs/openapi.json").body, `"in":"cookie","name":"dark","required":true`)
}
