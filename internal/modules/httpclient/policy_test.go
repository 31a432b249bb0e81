package httpclient_test

import (
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// scripted answers with the given statuses in turn, and then with 200.
func scripted(t *testing.T, retryAfter string, statuses ...int) string {
	t.Helper()
	var calls atomic.Int64
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", retryAfter)
		if i := int(calls.Add(1)) - 1; i < len(statuses) {
			w.WriteHeader(statuses[i])
		}
		_, _ = io.WriteString(w, "busy")
	})
}

func TestRetries(t *testing.T) {
	const policy = "retry: { attempts: 2, initialDelay: 1000, jitter: none }"
	for name, c := range map[string]struct {
		url, fields string
		status      int64
		waits       []time.Duration
	}{
		"until it works":         {scripted(t, "", 503, 429), "", 200, []time.Duration{time.Second, 2 * time.Second}},
		"until none is left":     {scripted(t, "", 500, 500, 502), "", 502, []time.Duration{time.Second, 2 * time.Second}},
		"not a client's mistake": {scripted(t, "", 404), "", 404, nil},
		"as long as asked":       {scripted(t, "5", 503), "", 200, []time.Duration{5 * time.Second}},
		"not past maxDelay":      {scripted(t, "33", 503), "", 503, nil},
		"not a success":          {scripted(t, "", 503), "success: [503]", 503, nil},
		"by a condition":         {scripted(t, "", 404), `retryOn: !cel "status == 404 && body != null && body == 'busy'"`, 200, []time.Duration{time.Second}},
		"by the request's own":   {scripted(t, "", 503), "retry: { attempts: 0 }", 503, nil},
	} {
		retrying := newCaller(t, c.url, policy, c.fields)
		assert.Equal(t, c.status, retrying.call("url", "/").At("status"), name)
		assert.Equal(t, c.waits, retrying.waits, name)
	}

	down := newCaller(t, "http://api.test", policy, "", func(host *kernel.Host) { host.Network = failingNetwork{err: io.ErrClosedPipe} })
	_, err := down.try("url", "/")
	require.ErrorIs(t, err, io.ErrClosedPipe)
	assert.Len(t, down.waits, 2)
	_, err = down.try("url", "/", "body", value.StreamOf())
	assert.Equal(t, "ERR_HTTP_BODY_NOT_REPLAYABLE", fault.CodeOf(err))
}

func TestThrowOnHTTPError(t *testing.T) {
	_, err := newCaller(t, scripted(t, "", 404), "throwOnHttpError: true", "").try("url", "/")
	require.ErrorContains(t, err, "HTTP 404 error from http://")
	lenient := newCaller(t, scripted(t, "", 404), "throwOnHttpError: true", "throwOnHttpError: false")
	assert.Equal(t, int64(404), lenient.call("url", "/").At("status"))
}

func TestARefusedCredentialIsRefreshedOnce(t *testing.T) {
	c := newCaller(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Grant") != "fresh" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		describe("X-Grant")(w, r)
	}), "headers: { X-Grant: client }\ncredential: { kind: Self.Token }", "")
	assert.Equal(t, "POST /?signed=POST|fresh|again", c.call("url", "/", "method", "POST", "body", "again").At("body"))
	assert.Equal(t, "GET /?signed=own|own|", c.call("url", "/", "headers", value.MapOf("x-grant", "own"), "query", value.MapOf("signed", "own")).At("body"))
}

func TestRedirects(t *testing.T) {
	landing := describe("Authorization", "X-Api-Key", "X-Custom", "X-Grant", "X-Trace")
	elsewhere := serve(t, landing)
	var loops atomic.Int64
	home := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/landing", http.StatusFound)
		case "/done":
			http.Redirect(w, r, "/landing", http.StatusSeeOther)
		case "/kept":
			http.Redirect(w, r, "/landing", http.StatusPermanentRedirect)
		case "/away":
			http.Redirect(w, r, elsewhere, http.StatusFound)
		case "/loop":
			loops.Add(1)
			http.Redirect(w, r, "/loop", http.StatusFound)
		default:
			landing(w, r)
		}
	})
	c := newCaller(t, home, "headers: { authorization: a, x-api-key: b, x-custom: !cel secrets.key, x-trace: t }\ncredential: { kind: Self.Token }", "")
	assert.Equal(t, "GET /landing|a|b|hunter2-hunter2|stale|t|", c.call("url", "/moved", "method", "POST", "body", "x").At("body"))
	assert.Equal(t, "POST /landing|a|b|hunter2-hunter2|stale|t|x", c.call("url", "/kept", "method", "POST", "body", "x").At("body"))
	assert.Equal(t, "GET /|||||t|", c.call("url", "/away").At("body"))
	for _, method := range []string{"PUT", "PATCH", "DELETE"} {
		assert.Equal(t, method+" /landing|a|b|hunter2-hunter2|stale|t|x", c.call("url", "/moved", "method", method, "body", "x").At("body"))
		assert.Equal(t, "GET /landing|a|b|hunter2-hunter2|stale|t|", c.call("url", "/done", "method", method, "body", "x").At("body"))
	}
	_, err := c.try("url", "/moved", "method", "PUT", "body", value.StreamOf("x"))
	assert.Equal(t, "ERR_HTTP_BODY_NOT_REPLAYABLE", fault.CodeOf(err))
	_, err = c.try("url", "/loop")
	require.ErrorContains(t, err, "redirected more than 5 times")
	assert.Equal(t, int64(6), loops.Load())
	assert.Equal(t, int64(302), newCaller(t, home, "followRedirects: false", "").call("url", "/moved").At("status"))
	assert.Equal(t, int64(308), newCaller(t, home, "", "success: [200, 308]").call("url", "/kept").At("status"))
}

func TestAPolicyChoosesItsWaitFromTheFailure(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "7")
		w.Header().Set("X-Wait", r.URL.Query().Get("wait"))
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	const chosen = `retryAfter: !cel "error.code == 'ERR_HTTP_STATUS' && error.data.headers['x-wait'] != '' ? dyn(duration(error.data.headers['x-wait'])) : null"`
	for wait, want := range map[string]time.Duration{"2s": 2 * time.Second, "1h": 32 * time.Second, "": 7 * time.Second} {
		c := newCaller(t, url, "", "retry: { attempts: 1, "+chosen+" }")
		c.call("url", "/?wait="+wait)
		assert.Equal(t, []time.Duration{want}, c.waits)
	}
	fixed := newCaller(t, url, "retry: { attempts: 2, retryAfter: 3s }", "")
	fixed.call("url", "/")
	assert.Equal(t, []time.Duration{3 * time.Second, 3 * time.Second}, fixed.waits)

	never := newCaller(t, url, "", "retry: { attempts: 2, nonRetryable: [ERR_HTTP_STATUS] }")
	assert.EqualValues(t, 503, never.call("url", "/").At("status"))
	assert.Empty(t, never.waits)
}
