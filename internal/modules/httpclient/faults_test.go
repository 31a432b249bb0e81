package httpclient_test

import (
	"bufio"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestTextKeepsItsCharset(t *testing.T) {
	c := newCaller(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", r.URL.Query().Get("type"))
		w.Header().Set("X-Name", "caf\xe9")
		sent, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(w, "\"caf\xe9"+string(sent)+"\"")
	}), "", "")
	get := func(mediaType string, inputs ...any) (*value.Map, error) {
		return c.try(append(inputs, "url", "/", "query", value.MapOf("type", mediaType))...)
	}
	const latin = "application/json; charset=ISO-8859-1"
	answer, err := get(latin, "method", "POST", "body", " é", "headers", value.MapOf("content-type", latin))
	require.NoError(t, err)
	assert.Equal(t, "café é", answer.At("body"))
	assert.Equal(t, "café", answer.Map("headers").At("x-name"))

	answer, err = get("image/png")
	require.NoError(t, err)
	assert.Equal(t, []byte("\"caf\xe9\""), answer.At("body"))
	_, err = get("application/json")
	require.ErrorContains(t, err, "not valid UTF-8")
	_, err = get("text/plain", "responseType", "text")
	require.ErrorContains(t, err, "not valid UTF-8")
}

func TestCookiesStayApart(t *testing.T) {
	cookies := []string{"a=1; Expires=Wed, 21 Oct 2099 07:28:00 GMT", "b=2"}
	c := newCaller(t, serve(t, func(w http.ResponseWriter, _ *http.Request) { w.Header()["Set-Cookie"] = cookies }), "", "")
	assert.Equal(t, value.List(cookies), c.call("url", "/").List("cookies"))
}

func TestErrorsQuoteNoQueryUserOrHeader(t *testing.T) {
	const private = "swordfish"
	echo := serve(t, func(w http.ResponseWriter, r *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer func() { _ = conn.Close() }()
		answer := bufio.NewWriter(conn)
		switch r.URL.Path {
		case "/echo":
			_, _ = answer.WriteString("GET " + r.RequestURI + " HTTP/1.1\r\n\r\n")
		case "/header":
			_, _ = answer.WriteString("HTTP/1.1 200 OK\r\n" + r.Header.Get("X-Key") + "\r\n\r\n")
		case "/redirect":
			_, _ = answer.WriteString("HTTP/1.1 302 Found\r\nLocation: http://user:" + private + "/x@host/\r\n\r\n")
		case "/refuse":
			_, _ = answer.WriteString("HTTP/1.1 403 Forbidden\r\n\r\n")
		}
		_ = answer.Flush()
	})
	c := newCaller(t, strings.Replace(echo, "//", "//user:"+private+"@", 1), "throwOnHttpError: true", "")
	for _, inputs := range [][]any{
		{"url", "/echo"}, {"url", "/header"}, {"url", "/redirect"}, {"url", "/refuse"}, {"url", "/silent"},
		{"url", "http://user:" + private + "/x@host/"},
		{"url", "/", "headers", value.MapOf("x-key", private+"\nx")},
		{"url", "/", "headers", value.MapOf("content-length", private), "body", value.StreamOf("x")},
	} {
		_, err := c.try(slices.Concat([]any{"query", value.MapOf("key", private), "headers", value.MapOf("x-key", private)}, inputs)...)
		require.Error(t, err, inputs)
		assert.NotContains(t, fault.Describe(err), private)
	}
}

func TestBodiesCountAgainstTheBudget(t *testing.T) {
	c := newCaller(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.Method == http.MethodGet {
			_, _ = io.WriteString(w, "["+strings.Repeat("{},", 100_000)+"{}]")
		}
	}), "", "")
	within := func(inputs ...any) error {
		_, err := c.request.Invoke(expr.WithBudget(t.Context(), expr.NewBudget(1<<30, 1<<20)), value.MapOf(inputs...))
		return err
	}
	row := slices.Repeat([]any{strings.Repeat("x", 1000)}, 100)
	require.NoError(t, within("url", "/", "responseType", "text"))
	require.NoError(t, within("url", "/", "method", "POST", "body", value.MapOf("rows", row)))
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(within("url", "/")))
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(within("url", "/", "method", "POST", "body", value.MapOf("rows", slices.Repeat([]any{row}, 100)))))
}
