package ports

import (
	"bufio"
	"context"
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

	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// newApplication gives out ports that the system says are free.
func newApplication(t *testing.T, edits ...func(*Options)) *Application {
	options := Options{Bind: "127.0.0.1", Changed: func() {}, Choose: func(context.Context, runner.PortWanted) (int32, error) {
		socket, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer socket.Close()
		return int32(socket.Addr().(*net.TCPAddr).Port), nil
	}}
	for _, edit := range edits {
		edit(&options)
	}
	app := New(options)
	t.Cleanup(app.Close)
	return app
}

func addressOf(app *Application) string {
	return fmt.Sprint(app.options.Bind, ":", app.List()[0].Target)
}

// serve makes a revision that tells each client its name.
func serve(t *testing.T, app *Application, name string, port uint16) *Revision {
	r := app.Revision()
	r.Declare("http", port)
	listener, err := r.Listen(t.Context(), "0.0.0.0", port)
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
	for i := range 100 {
		app, name := newApplication(t), fmt.Sprint("app-", i)
		serve(t, app, name, 8080)
		assert.Equal(t, []runner.Port{{Name: "http", Port: 8080, Target: app.List()[0].Target}}, app.List())
		assert.Equal(t, name, ask(t, addressOf(app)))
	}
}

func TestAPortThatAnotherProcessHasTakenIsChosenAgain(t *testing.T) {
	theirs, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer theirs.Close()
	app := newApplication(t)
	app.Hold([]runner.Port{{Name: "http", Port: 8080, Target: int32(theirs.Addr().(*net.TCPAddr).Port)}})
	serve(t, app, "mine", 8080)
	assert.Equal(t, "mine", ask(t, addressOf(app)))
}

func TestAReplicaThatDoesNotServePassesConnectionsOn(t *testing.T) {
	up := newApplication(t, func(o *Options) { o.Bind = "127.0.0.2" })
	down := newApplication(t, func(o *Options) { o.Bind = "127.0.0.3" })
	peer := serve(t, up, "peer", 8080)
	peer.HandOver()
	down.Forward([]string{"127.0.0.2"}, up.List())
	assert.Equal(t, "peer", ask(t, addressOf(down)))

	own := serve(t, down, "own", 8080)
	assert.Equal(t, "peer", ask(t, addressOf(down)), "a revision that is not ready gets no client")
	own.HandOver()
	assert.Equal(t, "own", ask(t, addressOf(down)))
	own.Close()
	assert.Equal(t, "peer", ask(t, addressOf(down)))

	up.Forward([]string{"127.0.0.3"}, up.List())
	peer.Close()
	_, err := read(net.Dial("tcp", addressOf(down)))
	require.ErrorIs(t, err, io.EOF, "a connection is passed on only once")
}

func TestANewRevisionServesOnlyAfterTheHandOver(t *testing.T) {
	app := newApplication(t)
	old := serve(t, app, "old", 8080)
	ports := app.List()
	updated := serve(t, app, "new", 8080)
	assert.Equal(t, "old", ask(t, addressOf(app)))

	own, err := read(updated.Dial(t.Context(), 8080))
	require.NoError(t, err)
	assert.Equal(t, "new", own, "its own localhost reaches it already")

	updated.HandOver()
	assert.Equal(t, "new", ask(t, addressOf(app)))
	old.Close()
	assert.Equal(t, "new", ask(t, addressOf(app)))

	updated.Close()
	_, err = read(net.Dial("tcp", addressOf(app)))
	require.ErrorIs(t, err, syscall.ECONNREFUSED)

	serve(t, app, "rebooted", 8080)
	assert.Equal(t, ports, app.List())
	assert.Equal(t, "rebooted", ask(t, addressOf(app)))
}

func TestUpdatesUnderLoadLoseNoConnection(t *testing.T) {
	app := newApplication(t)
	current := serve(t, app, "0", 8080)
	address := addressOf(app)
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
		next := serve(t, app, fmt.Sprint(i), 8080)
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
	app := newApplication(t)
	stuck := app.Revision()
	_, err := stuck.Listen(t.Context(), "", 8080)
	require.NoError(t, err)
	conn, err := net.Dial("tcp", addressOf(app))
	require.NoError(t, err)

	serve(t, app, "next", 8080)
	stuck.Close()
	name, err := read(conn, nil)
	require.NoError(t, err)
	assert.Equal(t, "next", name)
}

func TestAnUpdateMovesANameToAnotherPort(t *testing.T) {
	app := newApplication(t)
	names := func() (names []string) {
		for _, port := range app.List() {
			names = append(names, fmt.Sprint(port.Name, "=", port.Port))
		}
		return names
	}
	old := serve(t, app, "old", 8080)
	old.HandOver()
	serve(t, app, "failed", 7070).Close()
	updated := serve(t, app, "new", 9090)
	assert.Equal(t, []string{"http=8080", "port-9090=9090"}, names())
	updated.HandOver()
	assert.Equal(t, []string{"port-8080=8080", "http=9090"}, names())
	old.Close()
	assert.Equal(t, []string{"http=9090"}, names())
}

func TestDeclaredNamesBecomeServicePortNames(t *testing.T) {
	r := newApplication(t).Revision()
	for declared, expected := range map[string]string{"adminApi": "admin-api", "web_ui": "web-ui", "é": "port-80", "port-81": "port-80"} {
		r.Declare(declared, 80)
		assert.Equal(t, expected, r.nameOf(80))
	}
}

func TestUndeclaredLoopbackListenersStayPrivate(t *testing.T) {
	app := newApplication(t)
	r := app.Revision()
	for host, asked := range map[string]uint16{"127.0.0.1": 9000, "localhost": 9001, "0.0.0.0": 0} {
		listener, err := r.Listen(t.Context(), host, asked)
		require.NoError(t, err)
		go answer(listener, host)
		name, err := read(r.Dial(t.Context(), uint16(listener.Addr().(*net.TCPAddr).Port)))
		require.NoError(t, err)
		assert.Equal(t, host, name)
	}
	assert.Empty(t, app.List())
}

func TestListenRefusesATakenPortAndTooMany(t *testing.T) {
	r := newApplication(t).Revision()
	for port := range uint16(maxPorts) {
		_, err := r.Listen(t.Context(), "", 8000+port)
		require.NoError(t, err)
	}
	_, err := r.Listen(t.Context(), "", 8000)
	require.ErrorIs(t, err, syscall.EADDRINUSE)
	_, err = r.Listen(t.Context(), "", 9000)
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err))
}

func TestClientsPastTheCapWaitForAPlace(t *testing.T) {
	app := newApplication(t)
	r := app.Revision()
	r.app.connections = make(chan struct{}, 1)
	listener, err := r.Listen(t.Context(), "", 8080)
	require.NoError(t, err)
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", addressOf(app))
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
