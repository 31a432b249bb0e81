package confine

import (
	"io"
	"io/fs"
	"net"
	"net/netip"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

var allowLoopback = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}

func TestEgressPolicy(t *testing.T) {
	policy := egressPolicy{
		own:     []netip.Addr{netip.MustParseAddr("10.244.0.5")},
		allowed: []netip.Prefix{netip.MustParsePrefix("169.254.20.0/24")},
	}
	for _, refused := range []string{
		"127.0.0.1", "127.9.9.9", "::1", "::ffff:127.0.0.1", "0.0.0.0", "0.1.2.3", "::", "169.254.0.7", "fe80::1%eth0",
		"10.244.0.5", "::ffff:10.244.0.5", "64:ff9b::a9fe:7", "224.0.0.1", "255.255.255.255", metadataServices[0].String(),
	} {
		assert.ErrorContains(t, policy.check(netip.MustParseAddr(refused)), "--allow-egress=", refused)
	}
	for _, allowed := range []string{"10.244.0.6", "192.0.2.1", "2001:db8::1", "fd00::1", "64:ff9b::c000:201", "169.254.20.10"} {
		assert.NoError(t, policy.check(netip.MustParseAddr(allowed)), allowed)
	}
}

func TestShortNamesResolveInTheApplicationsNamespace(t *testing.T) {
	for host, names := range map[string][]string{
		"db":              {"db.team.svc", "db"},
		"db-0.db":         {"db-0.db", "db-0.db.team.svc"},
		"api.example.com": {"api.example.com"},
		"db.":             {"db."},
		"localhost":       {"localhost"},
		"2001:db8::1":     {"2001:db8::1"},
	} {
		assert.Equal(t, names, searchNames(host, "team"))
	}
}

func greet(t *testing.T, listener net.Listener, greeting string) {
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = io.WriteString(conn, greeting)
			conn.Close()
		}
	}()
}

func greeting(conn net.Conn, err error) string {
	if err != nil {
		return err.Error()
	}
	defer conn.Close()
	text, _ := io.ReadAll(conn)
	return string(text)
}

// outsider starts a server beside the runner, and returns its port.
func outsider(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	greet(t, listener, "outsider")
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func TestLoopbackIsRefusedOnTheResolvedAddress(t *testing.T) {
	port, app := outsider(t), newBoot(t, "shop")
	strict := newConfiner(t, Options{})
	for _, host := range []string{"127.0.0.1", "localhost"} {
		_, err := open(t, strict, app).Network.Dial(t.Context(), "tcp4", host+":"+port)
		require.ErrorIs(t, err, fs.ErrPermission, host)
	}
	relaxed := open(t, newConfiner(t, Options{AllowEgress: allowLoopback}), app).Network
	assert.Equal(t, "outsider", greeting(relaxed.Dial(t.Context(), "tcp4", "localhost:"+port)))
	assert.Contains(t, greeting(relaxed.Dial(t.Context(), "unix", filepath.Join(t.TempDir(), "socket"))), "only TCP")
}

func TestLocalhostReachesTheApplicationsOwnListener(t *testing.T) {
	port := outsider(t)
	network := open(t, newConfiner(t, Options{}), newBoot(t, "shop")).Network
	listener, err := network.Listen(t.Context(), "tcp", "0.0.0.0:"+port)
	require.NoError(t, err)
	greet(t, listener, "itself")
	assert.Equal(t, "itself", greeting(network.Dial(t.Context(), "tcp", "localhost:"+port)))
}

func TestOutgoingConnectionsAreCapped(t *testing.T) {
	address := "127.0.0.1:" + outsider(t)
	d := &dialer{confiner: newConfiner(t, Options{AllowEgress: allowLoopback})}
	d.open.Store(maxDialled - 1)
	last, err := d.dial(t.Context(), "tcp", address)
	require.NoError(t, err)
	_, err = d.dial(t.Context(), "tcp", address)
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err))
	require.NoError(t, last.Close())
	assert.Equal(t, "outsider", greeting(d.dial(t.Context(), "tcp", address)))
}
