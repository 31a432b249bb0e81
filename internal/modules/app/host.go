package app

import (
	"io"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
)

// childHost returns the parent's host, with the child's own inputs and standard streams. The child's log,
// requests and schedules are a part of the parent's.
func (i *instance) childHost(stdin io.Reader) kernel.Host {
	parent := i.r.Host()
	host := parent.Child()
	host.Supplied = kernel.Supplied{Variables: i.Variables, Secrets: i.Secrets, Ports: i.Ports, Needs: i.Needs}
	host.Stdin, host.Stdout, host.Terminal = stdin, io.MultiWriter(parent.Stdout, i.line), false
	host.Log, host.Changed = parent.Log, parent.Changed
	// A child in a `with` scope belongs to one call, and has no twin in another revision or replica.
	if i.r.Address() != "" {
		host.OwnsCron = parent.OwnsCron
		host.ClaimTick = func(schedule string, due time.Time) bool { return parent.ClaimTick(i.r.Identity()+"/"+schedule, due) }
	}
	return host
}

// watchedInput closes asked when it is first read.
type watchedInput struct {
	input io.Reader
	asked chan struct{}
	once  sync.Once
}

func watch(input io.Reader) *watchedInput {
	return &watchedInput{input: input, asked: make(chan struct{})}
}

func (w *watchedInput) Read(p []byte) (int, error) {
	w.once.Do(func() { close(w.asked) })
	return w.input.Read(p)
}
