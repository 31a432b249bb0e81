package app

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/modules/channel"
	"github.com/telo-operator/telo-operator/internal/modules/httpclient"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const actionKind = "builtin.effect/Action"

type config struct {
	Source                           string
	Variables, Secrets, Ports, Needs *value.Map
	AwaitStart                       bool
}

type instance struct {
	kernel.NoInit
	config
	r       *kernel.Resource
	program *program.Program
	line    *channel.Line

	// starting lets one Run at a time start a child.
	starting sync.Mutex

	mu sync.Mutex
	// current is nil unless the child is running.
	current *child
}

// child is one run of the application.
type child struct {
	cancel          context.CancelFunc
	started, exited chan struct{}
	stdin           *watchedInput
}

func newInstance(ctx context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	compiled, err := r.ChildProgram()
	if err != nil {
		return nil, err
	}
	if r.Host().Durable.Ledger != nil && compiled.Declares(actionKind) {
		return nil, fmt.Errorf("%s declares an Effect.Action, and a child has no ledger to undo it from; make it a TeloApplication of its own", config.Source)
	}
	r.Secrets().AddFields(config.Secrets)
	line, err := channel.NewLine(ctx, r)
	return &instance{config: config, r: r, program: compiled, line: line}, err
}

func (i *instance) Line() *channel.Line { return i.line }

func (i *instance) Snapshot() (*value.Map, error) { return value.MapOf("source", i.Source), nil }

// Run starts the child, unless it is running. If the child fails, that is an exit code and no error.
func (i *instance) Run(ctx context.Context) error {
	c, err := i.start(ctx)
	if err != nil || !i.AwaitStart {
		return err
	}
	for asked := c.stdin.asked; ; asked = nil {
		select {
		case <-c.started:
			return nil
		case <-c.exited:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-asked:
			// This is no failure, since a request or a schedule may yet send the input.
			i.r.Logger().Warn("The application waits for input, and its parent waits for it to start; set awaitStart: false", "app.source", i.Source)
		}
	}
}

// start holds the application open for as long as the child runs.
func (i *instance) start(ctx context.Context) (*child, error) {
	i.starting.Lock()
	defer i.starting.Unlock()
	if c := i.running(); c != nil {
		return c, nil
	}
	var c *child
	effect, err := i.r.Effect(ctx, "run "+i.Source, func(ctx context.Context) (effects.Inverse, error) {
		release, err := i.r.Hold(ctx)
		if err != nil {
			return nil, err
		}
		c = i.launch() //nolint:contextcheck // The child outlives the call that starts it.
		return func(ctx context.Context) error {
			i.stop(c)
			return release(ctx)
		}, nil
	})
	if err != nil {
		return nil, err
	}
	go func() {
		<-c.exited
		_ = effect.Dispose(i.r.Context()) // Releasing a hold cannot fail.
	}()
	return c, nil
}

func (i *instance) running() *child {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.current
}

func (i *instance) launch() *child {
	ctx, cancel := context.WithCancel(i.r.Context())
	c := &child{cancel: cancel, started: make(chan struct{}), exited: make(chan struct{}), stdin: watch(i.line)}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.current = c
	i.line.Connect()
	i.r.SetHealth("", "")
	i.setExitCode(nil)
	go func() {
		defer close(c.exited)
		i.exit(i.live(ctx, c))
	}()
	return c
}

// live takes the child through its whole life. To be stopped is no failure.
func (i *instance) live(ctx context.Context, c *child) error {
	app, err := i.r.NewChild(i.program, i.childHost(c.stdin))
	if err != nil {
		return err
	}
	err = app.Serve(ctx, func() { close(c.started) })
	if ctx.Err() != nil && fault.CodeOf(err) == fault.Cancelled {
		err = nil
	}
	return errors.Join(err, app.Teardown(context.WithoutCancel(ctx)))
}

// exit sets the status before it hangs up, so that a reader who is told of the end finds the code.
func (i *instance) exit(failure error) {
	code := int64(0)
	if failure != nil {
		code = 1
		described := i.r.Secrets().Text(fault.Describe(failure))
		_, _ = fmt.Fprintf(i.r.Host().Stderr, "%s: %s\n", i.Source, described) // There is nowhere else to tell.
		i.r.SetHealth(kernel.Broken, "its application has failed: "+described)
	}
	i.r.Logger().Info("The application exited", "app.source", i.Source, "app.exit_code", code)
	i.mu.Lock()
	defer i.mu.Unlock()
	i.setExitCode(code)
	i.line.Disconnect()
	i.current = nil
}

func (i *instance) setExitCode(code any) {
	if err := i.r.SetStatus(value.MapOf("exitCode", code)); err != nil {
		i.r.Logger().Error("Could not report an exit code", "error", fault.Describe(err))
	}
}

// stop returns once the child has been torn down, and so has given up its ports and files.
func (i *instance) stop(c *child) {
	// The child's servers would wait for the connections that its parent keeps to them.
	httpclient.CloseIdleConnections(i.r)
	c.cancel()
	i.mu.Lock()
	if i.current == c {
		// A child whose output waits to be read could not stop otherwise.
		i.line.Disconnect()
	}
	i.mu.Unlock()
	<-c.exited
}
