package controllers_test

import (
	"crypto/tls"
	"encoding/json"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/controllers"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/owned"
	"github.com/telo-operator/telo-operator/internal/pki"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// relayFlag is followed by NAMESPACE=ADDRESS. That namespace's child only passes the manager's
// connections on to the address, where a test plays the runner.
const relayFlag = "--relay="

func isRelayFlag(arg string) bool { return strings.HasPrefix(arg, relayFlag) }

func relayOf(args []string) (namespace, address string) {
	if at := slices.IndexFunc(args, isRelayFlag); at >= 0 {
		namespace, address, _ = strings.Cut(strings.TrimPrefix(args[at], relayFlag), "=")
	}
	return namespace, address
}

func isRelay(args []string) bool {
	namespace, _ := relayOf(args)
	return slices.Contains(args, "--namespace="+namespace)
}

func relay(args []string) error {
	_, address := relayOf(args)
	control, err := net.FileListener(os.NewFile(3, "control"))
	for err == nil {
		var manager, rogue net.Conn
		if manager, err = control.Accept(); err != nil {
			break
		}
		if rogue, err = net.Dial("tcp", address); err == nil {
			go pass(manager, rogue)
			go pass(rogue, manager)
		}
	}
	return err
}

func pass(to, from net.Conn) {
	defer to.Close()
	_, _ = io.Copy(to, from)
}

// rogue is a runner that has its namespace's certificate, and does as the test says.
type rogue struct {
	*fixture
	// boots gets each order to boot. The rogue reports that it is initializing, and stays there.
	boots chan runner.Boot

	mu      sync.Mutex
	stream  runner.HostStream
	reports map[string]*runner.Report
	answers map[uint64]chan *runner.Answer
	// isDeaf ignores commands, and isMute sends no pulses either.
	isDeaf, isMute bool
}

// newRogue starts a manager for which it plays the namespace's runner.
func newRogue(t *testing.T, options ...func(*fixture)) *rogue {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	r := &rogue{boots: make(chan runner.Boot, 100), answers: map[uint64]chan *runner.Answer{}}
	r.fixture = newFixture(t, append(options, func(f *fixture) {
		with(func(o *controllers.Options) {
			o.Child.Command = append(o.Child.Command, relayFlag+f.ns+"="+listener.Addr().String())
		})(f)
	})...)
	files, err := r.authority().Issue(r.runnerKey().ServerName())
	require.NoError(t, err)
	pair, err := tls.X509KeyPair(files[pki.CertificateFile], files[pki.KeyFile])
	require.NoError(t, err)
	server := runner.NewServer(r.serve, grpc.Creds(credentials.NewServerTLSFromCert(&pair)))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return r
}

func (f *fixture) runnerKey() fleet.Key {
	return fleet.Key{Namespace: f.ns, Name: v1alpha1.DefaultRunner}
}

// authority returns the one that the manager has made.
func (f *fixture) authority() (found *pki.Authority) {
	f.Helper()
	f.until("the manager has made its authority", func() bool {
		_, err := cluster.TryKubectl(f, "", "get", "secret", pki.SecretName, "-n", f.state)
		return err == nil
	})
	found, err := (&pki.Store{Clients: owned.Clients{Cached: cluster.Client, Live: cluster.Client}, Namespace: f.state}).Load(f.Context())
	require.NoError(f, err)
	return found
}

func (r *rogue) serve(stream runner.HostStream) error {
	r.change(func() { r.stream, r.reports = stream, map[string]*runner.Report{} })
	r.send(&runner.ToManager{Hello: &runner.Hello{Version: runner.Version, Instance: "rogue"}})
	go func() {
		for stream.Context().Err() == nil {
			r.send(&runner.ToManager{Pulse: &runner.Pulse{}})
			time.Sleep(runner.PulseEvery)
		}
	}()
	for {
		frame, err := stream.Recv()
		switch {
		case err != nil:
			return err
		case frame.Command != nil:
			r.obey(frame.Command)
		case frame.Answer != nil:
			r.change(func() {
				select {
				case r.answers[frame.Answer.ID] <- frame.Answer:
				default:
				}
			})
		}
	}
}

func (r *rogue) change(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *rogue) send(frame *runner.ToManager) {
	r.change(func() {
		if !r.isMute {
			_ = r.stream.Send(frame)
		}
	})
}

func (r *rogue) obey(command *runner.Command) {
	var isDeaf bool
	r.change(func() { isDeaf = r.isDeaf })
	if isDeaf {
		return
	}
	if command.Boot != nil {
		r.send(&runner.ToManager{Artifacts: &runner.Artifacts{App: command.App, Boot: command.Boot.ID}})
	}
	r.report(command.App, func(report *runner.Report) {
		report.Seen = command.Number
		if boot := command.Boot; boot != nil {
			report.Boots = []runner.BootReport{{
				ID: boot.ID, Revision: boot.Revision, Purpose: boot.Purpose, Basis: boot.Basis, Progress: runner.Progress{Phase: runner.Initializing},
			}}
		}
	})
	if command.Boot != nil {
		r.boots <- *command.Boot
	}
}

func (r *rogue) report(app string, edit func(*runner.Report)) {
	r.change(func() {
		if r.reports[app] == nil {
			r.reports[app] = &runner.Report{App: app}
		}
		edit(r.reports[app])
		_ = r.stream.Send(&runner.ToManager{Report: r.reports[app]})
	})
}

func receive[T any](f *fixture, what string, from <-chan T) (received T) {
	f.Helper()
	select {
	case received = <-from:
	case <-time.After(patience):
		require.FailNow(f, "timed out waiting for "+what)
	}
	return received
}

// ask returns the failure of a request, or nil.
func ask[A, R any](r *rogue, request runner.Request, method runner.Method[A, R], argument A) *runner.Failure {
	r.Helper()
	answers := make(chan *runner.Answer, 1)
	r.change(func() {
		request.ID = uint64(len(r.answers) + 1)
		r.answers[request.ID] = answers
	})
	request.Method = string(method)
	request.Argument, _ = json.Marshal(argument)
	r.send(&runner.ToManager{Request: &request})
	return receive(r.fixture, "an answer", answers).Failure
}
