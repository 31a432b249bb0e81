package recordstream

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/internal/modules/internal/memory"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type claimInputs struct {
	Key, Writer string
	Resume      bool
}

// refuseTakeover returns why a new writer may not have a log, or nil.
func refuseTakeover(l *log, resume bool) error {
	const busy = "ERR_JOURNAL_KEY_BUSY"
	switch {
	case l.state == removed:
		return errRemoved(l.key)
	case l.state == open:
		return refusal(busy, l.key, "has a writer")
	case l.state == finished:
		return refusal(busy, l.key, "is already finished")
	case l.state == failed && !resume:
		return refusal(busy, l.key, "has failed; `resume` continues it")
	}
	return nil
}

// claim opens a key for a sink that is still to come. A writer's claim can be repeated, and never undoes
// what its sink has done.
func (j *journal) claim(_ context.Context, inputs claimInputs) (any, error) {
	l := j.find(inputs.Key)
	result := value.MapOf("key", inputs.Key, "lastId", l.lastID(), "error", asData(j.r, l.failure))
	if l.writer.name == inputs.Writer && l.state != removed && (l.state == open || l.writer.stop != nil) {
		return result, nil
	}
	if err := refuseTakeover(l, inputs.Resume); err != nil {
		return nil, err
	}
	return result, j.begin(l, writer{name: inputs.Writer, deadline: j.now().Add(j.writerTimeout)})
}

// adopt gives a key to a sink, which stop interrupts.
func (j *journal) adopt(inputs claimInputs, stop context.CancelCauseFunc) (*log, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	l := j.find(inputs.Key)
	if l.awaitsSink() && l.writer.name == inputs.Writer {
		l.writer.stop = stop
		if l.writer.cancelled {
			stop(errCancelled(l.key))
		}
		return l, nil
	}
	if j.sharesKeys && l.state == open && !l.awaitsSink() {
		return l, nil
	}
	if err := refuseTakeover(l, inputs.Resume); err != nil {
		return nil, err
	}
	return l, j.begin(l, writer{name: inputs.Writer, stop: stop})
}

func newJournalSink(_ context.Context, r *kernel.Resource) (kernel.Instance, error) {
	j, err := journalOf(r)
	return flow.Stage{Resource: r, Handle: j.drain}, err
}

func (j *journal) drain(ctx context.Context, call flow.Call) (any, error) {
	var inputs claimInputs
	if err := value.Decode(call.Inputs, &inputs); err != nil || inputs.Key == "" {
		return nil, flow.Invalid(call.Resource, "'key' must be a non-empty string")
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	l, err := j.adopt(inputs, stop)
	if err != nil {
		return nil, err
	}
	// Closing wakes a source that does not watch its context.
	defer context.AfterFunc(ctx, call.Input.Close)()
	count, err := j.fill(ctx, l, call.Input)
	j.mu.Lock()
	defer j.mu.Unlock()
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	j.end(l, err)
	if errors.Is(err, io.EOF) {
		return value.MapOf("key", inputs.Key, "count", count), nil
	}
	return nil, err
}

// fill appends until the input ends with io.EOF, or something fails.
func (j *journal) fill(ctx context.Context, l *log, input *value.Stream) (count int64, _ error) {
	for ; ; count++ {
		record, err := flow.Next(ctx, input)
		if errors.Is(err, io.EOF) {
			return count, io.EOF
		}
		if err != nil {
			return count, err
		}
		if err := j.add(l, record); err != nil {
			return count, fmt.Errorf("cannot append to '%s': %w", l.key, err)
		}
	}
}

func (j *journal) add(l *log, record any) error {
	size, err := memory.Size(record)
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if l.state != open {
		return refuseTakeover(l, false)
	}
	return j.append(l, record, size)
}
