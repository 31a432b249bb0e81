package redisconn_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/cache"
	"github.com/telo-operator/telo-operator/internal/modules/cachememory"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/internal/redisconn"
	"github.com/telo-operator/telo-operator/kernel"
)

const increment = `return redis.call('INCR', KEYS[1])`

// TestMain trusts the servers' certificate before anything loads the system's roots.
func TestMain(m *testing.M) {
	if certificate := os.Getenv("TELO_TEST_CERTIFICATE"); certificate != "" {
		if err := os.Setenv("SSL_CERT_FILE", certificate); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// wrapping is a network that hands out its own type of connection, as the operator's does.
type wrapping struct {
	kernel.Network
	// loseAnswer has the next read fail, after the answer has arrived.
	loseAnswer atomic.Bool
}

type wrapped struct {
	net.Conn
	network *wrapping
}

func (w *wrapping) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := w.Network.Dial(ctx, network, address)
	return wrapped{conn, w}, err
}

func (w wrapped) NetConn() net.Conn { return w.Conn }

func (w wrapped) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	if w.network.loseAnswer.Swap(false) {
		return 0, io.EOF
	}
	return n, err
}

func open(t *testing.T, address string) (*redisconn.Client, *wrapping) {
	t.Helper()
	if address == "" {
		t.Skip("there is no Redis server to test with")
	}
	app := moduletest.New(t, "kind: CacheMemory.Store\nmetadata: { name: owner }", cache.Module, cachememory.Module)
	network := &wrapping{Network: app.Host.Network}
	app.Host.Network = network
	owner, err := app.Boot().Ref("owner").Resource()
	require.NoError(t, err)
	client, err := redisconn.Open(t.Context(), owner, redisconn.Config{URL: address})
	require.NoError(t, err)
	return client, network
}

func eachServer(t *testing.T, test func(t *testing.T, address string)) {
	t.Helper()
	for _, variable := range []string{"TELO_TEST_REDIS_URL", "TELO_TEST_REDIS_TLS_URL", "TELO_TEST_REDIS_CLUSTER_URL"} {
		t.Run(variable, func(t *testing.T) { test(t, os.Getenv(variable)) })
	}
}

// user is one of a test's own, on each node, so that the test can close its connections and no others.
type user struct {
	name, address string
	admins        []*redisconn.Client
}

func newUser(t *testing.T, address, password string) user {
	t.Helper()
	first, _ := open(t, address)
	parsed, err := url.Parse(address)
	require.NoError(t, err)
	u := user{name: uuid.NewString(), admins: []*redisconn.Client{first}}
	u.address = fmt.Sprintf("%s://%s:%s@%s", parsed.Scheme, u.name, password, parsed.Host)
	nodes, _ := first.Do(t.Context(), "cluster", "nodes").Text() // Only a cluster has any.
	for node := range strings.Lines(nodes) {
		parsed.Host, _, _ = strings.Cut(strings.Fields(node)[1], "@")
		admin, _ := open(t, parsed.String())
		u.admins = append(u.admins, admin)
	}
	u.onEachNode(t, "acl", "setuser", u.name, "on", ">"+password, "~*", "+@all")
	return u
}

func (u user) onEachNode(t *testing.T, command ...any) {
	t.Helper()
	for _, admin := range u.admins {
		require.NoError(t, admin.Do(t.Context(), command...).Err())
	}
}

func TestIdleConnectionsThatTheServerClosesAreReplaced(t *testing.T) {
	eachServer(t, func(t *testing.T, address string) {
		u := newUser(t, address, "secret")
		client, _ := open(t, u.address)
		for round := range int64(3) {
			// So many keys reach every node, and so many calls fill the pool.
			assert.Equal(t, 100, moduletest.Parallel(100, func(i int) bool {
				count, err := client.Eval(t.Context(), increment, fmt.Sprint(u.name, i)).Int64()
				return assert.NoError(t, err) && count == round+1
			}))
			u.onEachNode(t, "client", "kill", "user", u.name)
		}
	})
}

func TestOnlyACommandThatIsSafeToRepeatIsSentAgain(t *testing.T) {
	eachServer(t, func(t *testing.T, address string) {
		client, network := open(t, address)
		key := uuid.NewString()
		require.NoError(t, client.Do(t.Context(), "set", key, 0, "px", redisconn.Millis(time.Minute)).Err())
		network.loseAnswer.Store(true)
		_ = client.Eval(t.Context(), increment, key) // In a cluster, it may be another answer that is lost.
		network.loseAnswer.Store(true)
		count, err := client.Do(t.Context(), "get", key).Int()
		require.NoError(t, err)
		assert.Equal(t, 1, count)
	})
}

func TestAPasswordNeedsNoMoreEncodingThanInNode(t *testing.T) {
	for _, password := range []string{`a^b|c{d}`, `p@ss:"é"`} {
		client, _ := open(t, newUser(t, os.Getenv("TELO_TEST_REDIS_URL"), password).address+"\n")
		assert.NoError(t, client.Ping(t.Context()), password)
	}
}
