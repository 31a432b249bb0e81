package httpserver_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// hosted makes a site with four addresses on port 8080, and one on another.
func hosted(t *testing.T, fields string, mounts ...string) *site {
	rest := "listen: { port: 8080 }\nopenapi: { info: { title: T, version: '1' } }\n" + fields + "\nmounts:\n  - { path: /docs, mount: { kind: Http.Reference } }\n"
	s := pinned(t, present, rest+strings.Join(mounts, ""))
	s.Rewrite("secrets:", `ports: { http: { env: PORT, default: 8080 }, other: { env: OTHER, default: 8081 } }
needs:
  shop: { kind: Telo.PublicUrl, parameters: { port: http, primary: true } }
  custom: { kind: Telo.PublicUrl, parameters: { port: http, customDomains: true } }
  elsewhere: { kind: Telo.PublicUrl, parameters: { port: other } }
  tenants: { kind: Telo.PublicHostPattern, parameters: { port: http } }
  trials: { kind: Telo.PublicHostPattern, parameters: { port: http } }
secrets:`)
	s.Host.Env = map[string]string{
		"TELO_NEED_SHOP__URL": "https://www.shop.test", "TELO_NEED_CUSTOM__URL": "http://custom.test:8080", "TELO_NEED_ELSEWHERE__URL": "https://elsewhere.test",
		"TELO_NEED_TENANTS__PATTERN": "https://*.shop.test", "TELO_NEED_TRIALS__PATTERN": "https://*-trial.shop.test",
	}
	return s
}

// answering is a mount for a need, or for none, whose one route answers with the need's name and the host.
func answering(need, path string) string {
	hostnames := ""
	if need != "" {
		hostnames = "hostnames: [!ref " + need + " ], "
	}
	return fmt.Sprintf(`  - { %smount: { kind: Http.Api, routes: [{ summary: by-%s, request: { method: GET, path: %q }, `+
		`returns: [{ status: 200, content: { text/plain: { body: !cel "'%[2]s@' + request.host" } } }] }] } }`+"\n", hostnames, need, path)
}

func (s *site) visit(host, target string, headers ...string) reply {
	s.t.Helper()
	request := s.request("GET "+target, http.NoBody, headers...)
	request.Host = host
	answer, err := s.try(request)
	require.NoError(s.t, err)
	return answer
}

func TestTheHostIsChosenBeforeThePath(t *testing.T) {
	s := hosted(t, "", answering("", "/me"), answering("", "/a/health"), answering("tenants", "/me"), answering("tenants", "/a/tenant"),
		answering("trials", "/me"), answering("shop", "/{id}"), answering("custom", "/{id}")).start()
	for request, want := range map[[2]string]string{
		{"WWW.Shop.test.:443", "/me"}:  "200 shop@www.shop.test",
		{"www.shop.test", "/a/tenant"}: "200 tenants@www.shop.test",
		{"www.shop.test", "/a/health"}: "200 @www.shop.test",
		{"a-trial.shop.test", "/me"}:   "200 trials@a-trial.shop.test",
		{"b.a-trial.shop.test", "/me"}: "200 tenants@b.a-trial.shop.test",
		{"custom.test", "/me"}:         "200 custom@custom.test",
		{"shop.test", "/me"}:           "200 @shop.test",
		{"[::1]:8080", "/me"}:          "200 @[::1]",
		{"customer.test", "/other"}:    "200 custom@customer.test",
		{"acme.shop.test", "/other"}:   `404 {"type":"about:blank","title":"Not Found","status":404}`,
	} {
		assert.Equal(t, want, s.visit(request[0], request[1], "X-Forwarded-Host", "ignored.test").String(), request)
	}
	document := s.visit("acme.shop.test", "/docs/openapi.json").body
	assert.Contains(t, document, `"/me":{"get":{"summary":"by-tenants"`)
	assert.Contains(t, document, `"/a/health"`)
	assert.NotContains(t, document, "by-shop")
}

func TestUnknownHostsCanBeRefused(t *testing.T) {
	s := hosted(t, "unknownHosts: reject\ntrustProxy: 1", answering("shop", "/"), answering("", "/")).start()
	assert.Equal(t, `421 {"type":"about:blank","title":"Misdirected Request","status":421,"detail":"This server does not serve the host other.test.",`+
		`"code":"ERR_HOST_NOT_SERVED","data":{"host":"other.test"}}`, s.visit("other.test", "/").String())
	assert.Equal(t, "200 @127.0.0.1", s.get("/").String())
	assert.Equal(t, "200 shop@www.shop.test", s.visit("other.test", "/", "X-Forwarded-Host", "www.shop.test").String())
	assert.Contains(t, s.get("/docs/openapi.json", "X-Forwarded-Host", "www.shop.test", "X-Forwarded-Proto", "https").body, `"servers":[{"url":"https://www.shop.test"}]`)
}

func TestMistakesInHostnames(t *testing.T) {
	for want, s := range map[string]*site{
		"HTTP_UNKNOWN_HOSTS_NO_HOSTNAMES":   hosted(t, "unknownHosts: reject"),
		"`unknownHosts` cannot be `reject`": hosted(t, "unknownHosts: reject", answering("custom", "/")),
		"is routed to port 8081":            hosted(t, "", answering("elsewhere", "/")),
		"GET /a: this route is already":     hosted(t, "", answering("shop", "/a"), answering("shop", "/a")),
		"GET /b: this route is already":     hosted(t, "", answering("custom", "/b"), answering("", "/b")),
		"REFERENCE_KIND_MISMATCH":           hosted(t, "", answering("echo", "/")),
	} {
		assert.ErrorContains(t, s.Refusal(), want)
	}
}
