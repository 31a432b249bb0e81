package host

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"flag"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"

	"github.com/telo-operator/telo-operator/internal/heap"
	"github.com/telo-operator/telo-operator/internal/metrics"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel"
)

const (
	// unwindTime is how long applications get to unwind at the end.
	unwindTime = 15 * time.Second
	// exitSelfEnded is the exit code of a runner that has ended itself, and has logged why.
	exitSelfEnded = 3
)

// process is the command line of `telo runner`.
type process struct {
	Options
	certificates, kept           string
	controlAddress, probeAddress string
	grace, outlast               time.Duration
	child                        bool
}

func (p *process) parse(args []string) error {
	flags := flag.NewFlagSet("telo runner", flag.ContinueOnError)
	flags.StringVar(&p.Namespace, "namespace", "", "the namespace of its applications")
	flags.StringVar(&p.Dedicated, "dedicated", "", "the one `application` that it runs, without limits")
	flags.StringVar(&p.certificates, "certificates", "", "the `folder` with tls.crt, tls.key and ca.crt")
	flags.StringVar(&p.controlAddress, "control-address", "", "where the manager connects")
	flags.StringVar(&p.probeAddress, "probe-address", "", "where to serve /healthz, /readyz and /metrics")
	flags.StringVar(&p.Bind, "bind", "", "the `IP` that applications listen on; by default all")
	flags.StringVar(&p.Keep, "keep", "", "a `folder` for the ready revisions, from which they boot after a restart")
	flags.StringVar(&p.kept, "kept", "", "a `file` with the ready revision of a dedicated application")
	flags.StringVar(&p.Files, "files", "", "the `folder` for applications' files")
	flags.StringVar(&p.Location, "location", "", "what messages call that folder")
	flags.Int64Var(&p.Memory, "memory", 0, "the `bytes` that the process may take")
	flags.Var((*runner.Prefixes)(&p.AllowEgress), "allow-egress", "`CIDRs` that applications may dial although they are refused by default")
	flags.DurationVar(&p.grace, "grace", 0, "the pod's grace period, for most of which it serves until the manager releases it")
	flags.DurationVar(&p.HangsAfter, "hangs-after", 30*time.Second, "how long a boot may take to stop")
	flags.BoolVar(&p.child, "child", false, "take the control socket as descriptor 3, enforce --memory, and end when standard input does")
	flags.DurationVar(&p.outlast, "outlast", 0, "how long a child waits for another manager before it ends")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if p.Namespace == "" || p.certificates == "" || p.controlAddress == "" && !p.child {
		return errors.New("a runner is started by the manager, which sets --namespace, --certificates and --control-address")
	}
	return nil
}

// Main is `telo runner`, with the arguments that follow those words. It returns once the process has
// been told to end, and its applications have stopped.
func Main(args []string, modules []kernel.Module) error {
	var p process
	if err := p.parse(args); errors.Is(err, flag.ErrHelp) {
		return nil
	} else if err != nil {
		return err
	}
	// The reader of a child's log may be a manager that has ended.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	p.Modules, p.Log = modules, logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil))
	p.Exit = func(reason string) {
		p.Log.Error(nil, "The runner ends itself", "namespace", p.Namespace, "cause", reason)
		os.Exit(exitSelfEnded)
	}
	h, err := New(p.Options)
	if err != nil {
		return err
	}
	if p.Memory > 0 {
		// The collector works harder near the limit, rather than let the process be killed.
		heap.SetLimit(p.Memory / 5 * 4)
		go h.WatchMemory(h.ctx, p.child)
	}
	h.Restore(p.kept)
	closeServers, err := p.serve(ctx, h)
	if err != nil {
		return err
	}
	defer closeServers()
	if !p.child && len(h.applications()) == 0 {
		p.Log.Info("Waiting for the manager to place applications", "namespace", p.Namespace)
	}
	orphaned := make(chan struct{})
	if p.child {
		go func() {
			defer close(orphaned)
			awaitOrphanhood(p.certificates, p.outlast)
		}()
	}
	select {
	case <-ctx.Done():
	case <-orphaned:
		defer removeHome(p.certificates)
	}
	h.end(p.grace)
	return nil
}

func (p *process) serve(ctx context.Context, h *Host) (closeServers func(), err error) {
	var control net.Listener
	if p.child {
		control, err = net.FileListener(os.NewFile(3, "control"))
	} else {
		control, err = new(net.ListenConfig).Listen(ctx, "tcp", p.controlAddress)
	}
	if err != nil {
		return nil, err
	}
	// A manager whose node is gone leaves a connection that only a ping shows to be dead.
	server := runner.NewServer(h.Sessions(), grpc.Creds(credentials.NewTLS(serverConfig(p.certificates))),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 15 * time.Second, Timeout: 15 * time.Second}), grpc.ConnectionTimeout(10*time.Second))
	go func() { _ = server.Serve(control) }() // If it ends early, the manager finds the runner silent.
	if p.probeAddress == "" {
		return server.Stop, nil
	}
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", p.probeAddress)
	if err != nil {
		return nil, err
	}
	probes := &http.Server{Handler: h.probes(), ReadHeaderTimeout: runner.Linger, IdleTimeout: time.Minute}
	go func() { _ = probes.Serve(socket) }() // If it ends early, the liveness probe fails.
	return func() {
		server.Stop()
		_ = probes.Close()
	}, nil
}

// serverConfig reads the files for each connection, since the manager replaces them before they expire.
func serverConfig(folder string) *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS13, GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		pair, err := tls.LoadX509KeyPair(filepath.Join(folder, "tls.crt"), filepath.Join(folder, "tls.key"))
		if err != nil {
			return nil, err
		}
		authority, err := os.ReadFile(filepath.Join(folder, "ca.crt"))
		clients := x509.NewCertPool()
		clients.AppendCertsFromPEM(authority)
		return &tls.Config{
			MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{pair}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert,
		}, err
	}}
}

// probes stay ready while the pod is ending, so that a proxy that has no other endpoint still uses this one.
func (h *Host) probes() http.Handler {
	registry, routes := prometheus.NewRegistry(), http.NewServeMux()
	registry.MustRegister(&h.metrics, metrics.Validators(h.programs.counts),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	routes.Handle("GET "+runner.MetricsPath, promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	routes.HandleFunc("GET "+runner.LivePath, func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("GET "+runner.ReadyPath, func(w http.ResponseWriter, _ *http.Request) {
		if !h.isReady() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	return routes
}

// end serves until a replacement does, or until the grace period is nearly over. Then it unwinds.
func (h *Host) end(grace time.Duration) {
	h.ending.Store(true)
	h.pulseNow()
	h.manager.outbox.flush(h.ctx)
	if grace > 0 && len(h.applications()) > 0 {
		select {
		case <-h.released:
		case <-time.After(grace - runner.Linger - unwindTime - time.Second):
		}
		time.Sleep(runner.Linger)
	}
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		h.Close()
	}()
	select {
	case <-closed:
	case <-time.After(unwindTime):
		h.options.Log.Error(nil, "Gave up waiting for applications to stop", "namespace", h.options.Namespace)
	}
}
