package httpserver_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// startLimited serves with an eighth of the memory and of the calls that the operator grants. The
// handler of /wait takes as long as the query says, and reports whether it was cancelled.
func startLimited(t *testing.T) (_ piped, outcomes chan error) {
	t.Helper()
	s := newSite(t, `
mounts: [{ mount: !ref api }, { path: /files, mount: { kind: Http.Static, root: web } }]
---
kind: Http.Api
metadata: { name: api }
routes:
  - request: { method: POST, path: /hello }
    returns: [{ status: 200, content: { application/json: { body: !cel "size(range(10000))" } } }]
  - { request: { method: POST, path: /wait }, handler: !ref probe, returns: [{ status: 204 }] }
  - { request: { method: GET, path: /wait }, handler: !ref probe, returns: [{ status: 204 }] }
  - request: { method: GET, path: "/report/{rows}", schema: { params: { properties: { rows: { type: integer } } } } }
    returns:
      - status: 200
        content: { application/json: { body: !cel "cel.bind(row, range(1000), range(int(request.params.rows)).map(i, row))" } }
  - request: { method: POST, path: /echo, schema: { body: { x-telo-type: Telo.Stream } } }
    handler: { kind: Run.Value, value: { output: !cel inputs.request.body } }
    returns: [{ status: 200, mode: stream, content: { text/plain: { encoder: { kind: Probe.Encoder } } } }]
-- web/big.txt --
`+strings.Repeat("x", 100<<10))
	outcomes = make(chan error, 100)
	s.handle = func(ctx context.Context, inputs *value.Map) (any, error) {
		takes, err := time.ParseDuration(inputs.Map("request").Map("query").Text("takes"))
		if err == nil {
			select {
			case <-time.After(takes):
			case <-ctx.Done():
			}
			outcomes <- ctx.Err()
		}
		return nil, err
	}
	p := piped{s, make(chan net.Conn, 2048)}
	s.Host.Network = sharedPort{site: s, socket: addressOnly{}, accepted: p.accepted}
	s.Host.Limits = kernel.Limits{CallBytes: 4 << 20, BytesInFlight: 6 << 20, CallsInFlight: 32}
	s.start()
	return p, outcomes
}

// begin sends a request that lacks its last bytes, and returns once the server can do no more.
func (p piped) begin(line, body string, missing int) net.Conn {
	conn := p.connect()
	go func() {
		// The server may refuse before it has read everything.
		_, _ = fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: test\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", line, len(body)+missing, body)
	}()
	synctest.Wait()
	return conn
}

func (p piped) status(conn net.Conn) int {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(p.t, err)
	_, _ = io.Copy(io.Discard, response.Body)
	_, _ = response.Body.Close(), conn.Close()
	return response.StatusCode
}

func TestLoadFailsItsOwnCallsAndNoOthers(t *testing.T) {
	for name, c := range map[string]struct {
		line, body string
		missing    int
		// Of 40 requests, so many get this status, and the rest the other.
		count, status, other int
	}{
		"JSON that swells":          {"POST /wait?takes=10s", "[" + strings.Repeat("{},", 20_000) + "{}]", 0, 3, 204, 503},
		"JSON past a call's memory": {"POST /wait?takes=10s", "[" + strings.Repeat("{},", 60_000) + "{}]", 0, 40, 503, 0},
		"responses nobody reads":    {"GET /report/200", "", 0, 5, 200, 500},
		"a response past the share": {"GET /report/10000", "", 0, 40, 500, 0},
		"files nobody reads":        {"GET /files/big.txt", "", 0, 40, 200, 0},
		"small uploads that stall":  {"POST /hello", "1", 1, 40, 408, 0},
		"large uploads that stall":  {"POST /hello", strings.Repeat(" ", 900<<10), 1, 4, 408, 503},
		"streams that stall":        {"POST /echo", "1", 1, 24, 200, 503},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p, _ := startLimited(t)
				// The second round shows that the first has given everything back.
				for range 2 {
					conns := make([]net.Conn, 40)
					for i := range conns {
						conns[i] = p.begin(c.line, c.body, c.missing)
					}
					assert.Equal(t, http.StatusOK, p.status(p.begin("POST /hello", "1", 0)))

					statuses := make(chan int)
					for _, conn := range conns {
						go func() { statuses <- p.status(conn) }()
					}
					counts := map[int]int{}
					for range conns {
						counts[<-statuses]++
					}
					assert.Equal(t, []int{c.count, 40 - c.count}, []int{counts[c.status], counts[c.other]}, counts)
					synctest.Wait()
				}
			})
		})
	}
}

func TestAHangUpCutsOnlyWhatIsSafeToCut(t *testing.T) {
	for line, want := range map[string]error{
		"POST /wait?takes=4m": nil, "POST /wait?takes=1h": context.Canceled, "GET /wait?takes=1s": context.Canceled,
	} {
		synctest.Test(t, func(t *testing.T) {
			p, outcomes := startLimited(t)
			conn := p.connect(line + " HTTP/1.1\r\nHost: test\r\n\r\n")
			synctest.Wait()
			require.NoError(t, conn.Close())
			assert.Equal(t, want, <-outcomes, line)
		})
	}
}

// failing is a network whose listener fails at its first Accept.
type failing struct {
	kernel.Network
	addressOnly
}

func (f failing) Listen(context.Context, string, string) (net.Listener, error) { return f, nil }
func (failing) Accept() (net.Conn, error)                                      { return nil, errors.New("the socket is gone") }
func (failing) Close() error                                                   { return nil }

func TestAListenerThatFailsEndsTheApplication(t *testing.T) {
	s := withRoutes(t, "", probeRoute)
	s.Host.Network = failing{}
	report, err := s.App().Run(t.Context())
	require.ErrorContains(t, err, "the listener failed: the socket is gone")
	causes := report.RootCauses()
	require.Len(t, causes, 1)
	assert.Equal(t, []any{"server", kernel.Failed}, []any{causes[0].Name, causes[0].State})
}
