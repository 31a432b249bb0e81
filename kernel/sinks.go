package kernel

import (
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/logging"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/tracing"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// startLogging reads the application's `logging:`. Until a sink that it lists is created, records go
// where they would without one.
func (a *App) startLogging() error {
	var fallback logging.Sink = logging.HandlerSink{Handler: a.host.Log}
	if a.host.Log == nil {
		fallback = logging.NewWriter(a.host.Stderr, logging.Format{}, a.host.Env)
	}
	a.tracer.Now, a.tracer.Redact = a.host.Clock.Now, a.secrets.Value
	a.logs = logging.NewRouter(fallback, a.secrets, &a.tracer)
	document := a.program.Root.Document
	ctx, release := a.budgeted(context.Background())
	defer release()
	bound, err := a.root.bind(ctx, document.Config.Map("logging").Without("sinks"))
	if err == nil {
		block, _ := bound.(*value.Map)
		a.root.logPolicy, err = new(logging.Policy).Narrow(block)
	}
	if err != nil {
		return fault.Locate(fault.New(fault.ManifestInvalid, "%w", err), document.Name, document.Node.Locate("logging"))
	}
	return nil
}

// Logger returns a logger that writes to Log.
func (r *Resource) Logger() *slog.Logger { return slog.New(r.Log()) }

// Log returns the resource's log. Its policy is that of the import which brings the resource's
// kind, if that sets one, and otherwise that of the resource's own module.
func (r *Resource) Log() *logging.Handler { return r.logTo(r.app.logs) }

// HostLogger returns a logger that writes to the host's log, bypassing the application's sinks. A sink
// reports its own failures there.
func (r *Resource) HostLogger() *slog.Logger { return slog.New(r.logTo(r.app.logs.Fallback())) }

func (r *Resource) logTo(router *logging.Router) *logging.Handler {
	home := r.node.in.module()
	origin := logging.Origin{Kind: r.node.decl.Kind.QualifiedName(), Name: r.Name(), Module: home.block.Module.Name}
	if home.owner != nil {
		origin.Scope = home.owner.path()
	}
	policy := home.logPolicy
	if imported := r.node.decl.KindImport; imported != nil {
		if library := home.find(imported).live.Load(); library != nil {
			policy = library.child.logPolicy
		}
	}
	return router.Handler(origin, policy)
}

type sinkConfig struct {
	logging.Format
	Destination string
}

func newConsoleSink(ctx context.Context, r *Resource, config sinkConfig) (Instance, error) {
	if config.Destination == "stdout" {
		return NoInit{}, r.attachWriter(ctx, r.app.host.Stdout, config.Format)
	}
	return NoInit{}, r.attachWriter(ctx, r.app.host.Stderr, config.Format)
}

func newFileSink(ctx context.Context, r *Resource, config sinkConfig) (Instance, error) {
	path, err := r.app.host.Disk.Locate(config.Destination)
	if err != nil {
		return nil, err
	}
	file, err := Open(ctx, r, "log file "+config.Destination, func(context.Context) (*os.File, error) {
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			return nil, err
		}
		return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	})
	if err != nil {
		return nil, err
	}
	return NoInit{}, r.attachWriter(ctx, file, config.Format)
}

// AttachLogSink sends the log to a sink until the resource is unwound, if the application lists the resource.
func (r *Resource) AttachLogSink(ctx context.Context, sink logging.Sink) error {
	return r.attachSink(ctx, "log sink", func() func() { return r.app.logs.Attach(sink) })
}

// AttachTraceSink is AttachLogSink for spans. The first such sink turns tracing on.
func (r *Resource) AttachTraceSink(ctx context.Context, sink tracing.Sink) error {
	return r.attachSink(ctx, "trace sink", func() func() { return r.app.tracer.Attach(sink) })
}

func (r *Resource) attachWriter(ctx context.Context, out io.Writer, format logging.Format) error {
	return r.AttachLogSink(ctx, logging.NewWriter(out, format, r.app.host.Env))
}

// attachSink attaches a sink as an effect of the resource. It does nothing if the application does not list
// the resource.
func (r *Resource) attachSink(ctx context.Context, reason string, attach func() (detach func())) error {
	listed, err := r.IsListedSink(ctx)
	if !listed || err != nil {
		return err
	}
	_, err = r.Effect(ctx, reason, func(context.Context) (effects.Inverse, error) {
		detach := attach()
		return func(context.Context) error {
			detach()
			return nil
		}, nil
	})
	return err
}

// IsListedSink reports whether `logging.sinks` or `tracing.sinks` lists the resource. An entry of the form
// `{sink, when}` counts only if its condition holds.
func (r *Resource) IsListedSink(ctx context.Context) (bool, error) {
	document := r.app.program.Root.Document.Config
	for _, entry := range slices.Concat(document.Map("logging").List("sinks"), document.Map("tracing").List("sinks")) {
		gate, isGated := entry.(*value.Map)
		if isGated {
			entry = gate.At("sink")
		}
		if ref, isRef := entry.(*program.Ref); !isRef || ref.Target != r.node.decl {
			continue
		}
		if wanted, err := NewTemplate(gate.At("when")).Holds(ctx, r.app.root.scope); wanted || err != nil {
			return wanted, err
		}
	}
	return false, nil
}
