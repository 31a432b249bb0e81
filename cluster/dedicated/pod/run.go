package pod

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/telo-operator/telo-operator/cluster/metrics"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// Linger is how long a listener goes on serving once its endpoint is being removed. The proxies of
// the nodes learn of that only after the pod does.
const Linger = 5 * time.Second

// The paths at the probe address.
const (
	LivePath    = "/healthz"
	ReadyPath   = "/readyz"
	metricsPath = "/metrics"
)

// Options tell a pod where its things are.
type Options struct {
	// Folder holds the bundle with that digest.
	Folder, Digest string
	// Volume is where the application may write, if anywhere.
	Volume       string
	ProbeAddress string

	Stdout, Stderr io.Writer
}

// Failure is an error with the report for the manager.
type Failure struct{ Report }

func (f *Failure) Error() string { return f.Message }

func failure(stage Stage, err error, resources []kernel.ResourceReport) error {
	return &Failure{Report{Stage: stage, Message: fault.Describe(err), Resources: resources}}
}

// Run serves a bundle until ctx is cancelled, and then drains. A boot that fails gives a *Failure.
func Run(ctx context.Context, runtime *kernel.Runtime, options Options) error {
	began := time.Now()
	bundle, err := Read(options.Folder, options.Digest)
	if err != nil {
		return &Failure{Report{Stage: Loading, Message: err.Error()}}
	}
	var all metrics.Applications
	var ready atomic.Bool
	measured, validators := all.Add(bundle.Namespace, bundle.Name), bundle.Cache()
	probes, err := serveProbes(ctx, options.ProbeAddress, &ready, &all, metrics.Validators(validators.Stats))
	if err != nil {
		return failure(Loading, err, nil)
	}
	defer probes.Close()

	host, err := bundle.Host(options.Volume)
	if err != nil {
		return failure(Loading, err, nil)
	}
	host.Validators, host.Served, host.Stdout, host.Stderr = validators, measured.Served, options.Stdout, options.Stderr
	compiled := bundle.Compile(ctx, runtime, validators)
	if errs := compiled.Diagnostics.Errors(); len(errs) > 0 {
		return &Failure{Report{Stage: Loading, Message: errs[0].String()}}
	}
	host.SecretEnv = bundle.Sensitive
	app, err := runtime.New(compiled, host)
	if err != nil {
		return failure(Loading, err, nil)
	}
	if err = boot(ctx, app); err == nil {
		measured.Booted(time.Since(began))
		ready.Store(true)
		if <-ctx.Done(); len(bundle.Ports) > 0 {
			time.Sleep(Linger)
		}
	} else if ctx.Err() != nil {
		err = nil
	}
	return errors.Join(err, app.Teardown(context.WithoutCancel(ctx)))
}

func boot(ctx context.Context, app *kernel.App) error {
	if err := app.Init(ctx); err != nil {
		return failure(Initializing, err, app.Report().Resources)
	}
	if err := app.RunTargets(ctx); err != nil {
		return failure(Running, err, app.Report().Resources)
	}
	return nil
}

// serveProbes stays ready during a drain, so that a proxy that has no other endpoint still uses this one.
func serveProbes(ctx context.Context, address string, ready *atomic.Bool, collectors ...prometheus.Collector) (io.Closer, error) {
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	registry, routes := prometheus.NewRegistry(), http.NewServeMux()
	registry.MustRegister(collectors...)
	routes.Handle("GET "+metricsPath, promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	routes.HandleFunc("GET "+LivePath, func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("GET "+ReadyPath, func(w http.ResponseWriter, _ *http.Request) {
		if !ready.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	server := &http.Server{Handler: routes, ReadHeaderTimeout: Linger, IdleTimeout: time.Minute}
	go func() { _ = server.Serve(socket) }() // If it ends early, the liveness probe fails.
	return server, nil
}
