package ports

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

var shop = types.NamespacedName{Namespace: "team", Name: "shop"}

func newTable(t *testing.T, options Options) *Table {
	table := NewTable(options)
	t.Cleanup(table.Close)
	return table
}

// serve makes a revision that tells each client its name.
func serve(t *testing.T, table *Table, key types.NamespacedName, name string, port uint16) *Revision {
	r := table.Revision(key)
	r.Declare("http", port)
	listener, err := r.Listen("0.0.0.0", port)
	require.NoError(t, err)
	go answer(listener, name)
	return r
}

func answer(listener net.Listener, name string) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		fmt.Fprintln(conn, name)
		conn.Close()
	}
}

func read(conn net.Conn, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer conn.Close()
	name, err := bufio.NewReader(conn).ReadString('\n')
	return strings.TrimSpace(name), err
}

func ask(t *testing.T, address string) string {
	name, err := read(net.Dial("tcp", address))
	require.NoError(t, err)
	return name
}

func TestAHundredApplicationsDeclareOnePort(t *testing.T) {
	table := newTable(t, Options{})
	for i := range 100 {
		key := types.NamespacedName{Namespace: "team", Name: fmt.Sprint("app-", i)}
		serve(t, table, key, key.Name, 8080)
		port := table.Ports(key)[0]
		assert.Equal(t, Port{Name: "http", Port: 8080, Address: port.Address}, port)
		assert.Equal(t, key.Name, ask(t, port.Address))
	}
}

func TestANewRevisionServesOnlyAfterTheHandOver(t *testing.T) {
	table := newTable(t, Options{})
	old := serve(t, table, shop, "old", 8080)
	ports := table.Ports(shop)
	updated := serve(t, table, shop, "new", 8080)
	assert.Equal(t, "old", ask(t, ports[0].Address))

	own, err := read(updated.Dial(t.Context(), 8080))
	require.NoError(t, err)
	assert.Equal(t, "new", own, "its own localhost reaches it already")

	updated.HandOver()
	assert.Equal(t, "new", ask(t, ports[0].Address))
	old.Close()
	assert.Equal(t, "new", ask(t, ports[0].Address))

	updated.Close()
	_, err = read(net.Dial("tcp", ports[0].Address))
	require.ErrorIs(t, err, syscall.ECONNREFUSED)

	serve(t, table, shop, "rebooted", 8080)
	assert.Equal(t, ports, table.Ports(shop))
	assert.Equal(t, "rebooted", ask(t, ports[0].Address))
}

func TestUpdatesUnderLoadLoseNoConnection(t *testing.T) {
	table := newTable(t, Options{})
	current := serve(t, table, shop, "0", 8080)
	address := table.Ports(shop)[0].Address
	var done atomic.Bool
	var clients sync.WaitGroup
	for range 4 {
		clients.Go(func() {
			for !done.Load() {
				if _, err := read(net.Dial("tcp", address)); !assert.NoError(t, err) {
					return
				}
			}
		})
	}
	for i := 1; i <= 20; i++ {
		next := serve(t, table, shop, fmt.Sprint(i), 8080)
		ask(t, address)
		next.HandOver()
		current.Close()
		current = next
		assert.Equal(t, fmt.Sprint(i), ask(t, address))
	}
	done.Store(true)
	clients.Wait()
}

func TestAConnectionThatWasNeverAcceptedGoesToTheNextRevision(t *testing.T) {
	table := newTable(t, Options{})
	stuck := table.Revision(shop)
	_, err := stuck.Listen("", 8080)
	require.NoError(t, err)
	conn, err := net.Dial("tcp", table.Ports(shop)[0].Address)
	require.NoError(t, err)

	serve(t, table, shop, "next", 8080)
	stuck.Close()
	name, err := read(conn, nil)
	require.NoError(t, err)
	assert.Equal(t, "next", name)
}

func TestAnUpdateMovesANameToAnotherPort(t *testing.T) {
	table := newTable(t, Options{})
	names := func() (names []string) {
		for _, port := range table.Ports(shop) {
			names = append(names, fmt.Sprint(port.Name, "=", port.Port))
		}
		return names
	}
	old := serve(t, table, shop, "old", 8080)
	old.HandOver()
	serve(t, table, shop, "failed", 7070).Close()
	updated := serve(t, table, shop, "new", 9090)
	assert.Equal(t, []string{"http=8080", "port-9090=9090"}, names())
	updated.HandOver()
	assert.Equal(t, []string{"port-8080=8080", "http=9090"}, names())
	old.Close()
	assert.Equal(t, []string{"http=9090"}, names())
}

func TestDeclaredNamesBecomeServicePortNames(t *testing.T) {
	r := newTable(t, Options{}).Revision(shop)
	for declared, expected := range map[string]string{"adminApi": "admin-api", "web_ui": "web-ui", "é": "port-80", "port-81": "port-80"} {
		r.Declare(declared, 80)
		assert.Equal(t, expected, r.nameOf(80))
	}
}

func TestUndeclaredLoopbackListenersStayPrivate(t *testing.T) {
	table := newTable(t, Options{})
	r := table.Revision(shop)
	for host, asked := range map[string]uint16{"127.0.0.1": 9000, "localhost": 9001, "0.0.0.0": 0} {
		listener, err := r.Listen(host, asked)
		require.NoError(t, err)
		go answer(listener, host)
		name, err := read(r.Dial(t.Context(), uint16(listener.Addr().(*net.TCPAddr).Port)))
		require.NoError(t, err)
		assert.Equal(t, host, name)
	}
	assert.Empty(t, table.Ports(shop))
}

func TestListenRefusesATakenPortAndTooMany(t *testing.T) {
	r := newTable(t, Options{}).Revision(shop)
	for port := range uint16(maxPorts) {
		_, err := r.Listen("", 8000+port)
		require.NoError(t, err)
	}
	_, err := r.Listen("", 8000)
	require.ErrorIs(t, err, syscall.EADDRINUSE)
	_, err = r.Listen("", 9000)
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err))
}

func TestClientsPastTheCapWaitForAPlace(t *testing.T) {
	table := newTable(t, Options{})
	r := table.Revision(shop)
	r.app.connections = make(chan struct{}, 1)
	listener, err := r.Listen("", 8080)
	require.NoError(t, err)
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", table.Ports(shop)[0].Address)
		require.NoError(t, err)
		t.Cleanup(func() { conn.Close() })
		return conn
	}
	dial()
	first, err := listener.Accept()
	require.NoError(t, err)
	go answer(listener, "admitted")

	second := dial()
	require.NoError(t, second.SetReadDeadline(time.Now().Add(50*time.Millisecond)))
	_, err = second.Read(make([]byte, 1))
	require.ErrorContains(t, err, "timeout")

	require.NoError(t, first.Close())
	require.NoError(t, second.SetReadDeadline(time.Time{}))
	answered, err := io.ReadAll(second)
	require.NoError(t, err)
	assert.Equal(t, "admitted\n", string(answered))
}
