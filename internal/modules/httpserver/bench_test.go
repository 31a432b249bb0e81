package httpserver_test

import (
	"bytes"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkRequest compares the smallest useful route with a handler of net/http, over one connection.
func BenchmarkRequest(b *testing.B) {
	b.Run("net/http", func(b *testing.B) {
		bare := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set(contentType, jsonType)
			_, _ = io.WriteString(w, `{"greeting":"Hello `+r.URL.Query().Get("name")+`"}`)
		}))
		defer bare.Close()
		greet(b, bare.Listener.Addr().String())
	})
	for name, log := range map[string]slog.Handler{"quiet": slog.DiscardHandler, "logged": slog.NewJSONHandler(io.Discard, nil)} {
		b.Run(name, func(b *testing.B) {
			s := withRoutes(b, "", `
  - request: { method: GET, path: /hello, schema: { query: { type: object, required: [name], properties: { name: { type: string } } } } }
    handler: !ref echo
    inputs: { name: !cel request.query.name }
    returns: [{ status: 200, content: { application/json: { body: { greeting: !cel "'Hello ' + result.name" } } } }]
`)
			s.Host.Log = log
			greet(b, s.start().address)
		})
	}
}

func greet(b *testing.B, address string) {
	b.Helper()
	conn, err := new(net.Dialer).DialContext(b.Context(), "tcp", address)
	require.NoError(b, err)
	defer func() { _ = conn.Close() }()
	request, response := []byte("GET /hello?name=World HTTP/1.1\r\nHost: test\r\nAccept: */*\r\n\r\n"), make([]byte, 512)
	b.ReportAllocs()
	for b.Loop() {
		_, _ = conn.Write(request)
		if n, err := conn.Read(response); !bytes.HasSuffix(response[:n], []byte(`"Hello World"}`)) {
			b.Fatal(string(response[:n]), err)
		}
	}
}
