package otlp_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

// collector decodes exports as OpenTelemetry's does.
type collector struct {
	url string
	// answer, unless it is nil, may refuse an export with a status, or hold it up.
	answer func(request *http.Request) int

	mu      sync.Mutex
	bodies  strings.Builder
	spans   []span
	records []plog.LogRecord
}

type span struct {
	ptrace.Span
	origin map[string]any
}

func newCollector(t testing.TB) *collector {
	c := &collector{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return
		}
		if c.answer != nil {
			if status := c.answer(request); status != http.StatusOK {
				w.WriteHeader(status)
				return
			}
		}
		assert.Equal(t, "application/json", request.Header.Get("Content-Type"))
		assert.NoError(t, c.receive(request.URL.Path, body))
	}))
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

func (c *collector) receive(path string, body []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bodies.Write(body)
	if path == "/v1/logs" {
		logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs(body)
		if err != nil {
			return err
		}
		for _, record := range logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().All() {
			c.records = append(c.records, record)
		}
		return nil
	}
	traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(body)
	if err != nil {
		return err
	}
	resource := traces.ResourceSpans().At(0)
	for _, decoded := range resource.ScopeSpans().At(0).Spans().All() {
		c.spans = append(c.spans, span{decoded, resource.Resource().Attributes().AsRaw()})
	}
	return nil
}

// tree draws the spans under a parent, in the order in which they ended.
func (c *collector) tree(trace, parent, indent string) (drawn string) {
	for _, s := range c.spans {
		if s.TraceID().String() == trace && s.ParentSpanID().String() == parent {
			attributes := s.Attributes().AsRaw()
			line := fmt.Sprint(indent, s.origin["service.name"], ": ", s.Name(), " ", s.Kind(), " ", attributes["telo.span.outcome"], " ", s.Status().Message())
			drawn += strings.TrimRight(line, " ") + "\n" + c.tree(trace, s.SpanID().String(), indent+"  ")
		}
	}
	return drawn
}

func (c *collector) span(t *testing.T, name string) span {
	found := slices.IndexFunc(c.spans, func(s span) bool { return s.Name() == name })
	require.NotEqual(t, -1, found, name)
	return c.spans[found]
}

func (c *collector) messages() (messages []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, record := range c.records {
		messages = append(messages, record.Body().Str())
	}
	return messages
}

// anyPort listens on a free port, whichever is asked for.
type anyPort struct {
	kernel.Network
	address string
}

func (p *anyPort) Listen(ctx context.Context, network, _ string) (net.Listener, error) {
	listener, err := p.Network.Listen(ctx, network, "127.0.0.1:0")
	if err == nil {
		p.address = listener.Addr().String()
	}
	return listener, err
}

func prepare(t testing.TB, c *collector, manifest string, more ...kernel.Module) (*kerneltest.Fixture, *anyPort) {
	f := kerneltest.New(t, strings.ReplaceAll(manifest, "COLLECTOR", c.url), append(standard.Modules(), more...)...)
	port := &anyPort{Network: f.Host.Network}
	f.Host.Network = port
	return f, port
}
