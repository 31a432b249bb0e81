package channel

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/telo-operator/telo-operator/internal/modules/internal/memory"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// maxUnread is how much may wait in each direction. Past it the writer waits, as with a pipe.
	maxUnread = 1 << 20
	// maxQuoted is how much of the output an error shows.
	maxQuoted = 2000

	closed = "ERR_CHANNEL_CLOSED"
)

// Line is the standard input and output of a program. The program's side is Connect, Read, Write and
// Disconnect; the kinds of this module hold the other side. It is safe for concurrent use.
type Line struct {
	r       *kernel.Resource
	account *memory.Account

	mu sync.Mutex
	// changed is closed and replaced whenever one of the fields below changes.
	changed       chan struct{}
	input, output []byte
	// readers counts the resources that read. Without one, no output is kept.
	readers int
	reading bool

	started, exited, inputEnded bool
}

// NewLine returns the line of a resource. What waits in it counts as a store of the application.
func NewLine(ctx context.Context, r *kernel.Resource) (*Line, error) {
	account, err := memory.Open(ctx, r)
	return &Line{r: r, account: account, changed: make(chan struct{})}, err
}

// Connect begins a run of the program. Output of an earlier run that has not been read stays.
func (l *Line) Connect() {
	l.change(func() {
		l.take(&l.input, len(l.input))
		l.started, l.exited, l.inputEnded = true, false, false
	})
}

// Disconnect ends the run. Neither Read nor Write waits from now on.
func (l *Line) Disconnect() { l.change(func() { l.exited = true }) }

// Read is the program's standard input.
func (l *Line) Read(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.await(context.Background(), func() bool { return len(l.input) > 0 || l.inputEnded || l.exited })
	if len(l.input) == 0 {
		return 0, io.EOF
	}
	return copy(p, l.take(&l.input, min(len(p), len(l.input)))), nil
}

// Write is the program's standard output.
func (l *Line) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	unheard := func() bool { return l.readers == 0 || l.exited }
	_ = l.await(context.Background(), func() bool { return len(l.output) < maxUnread || unheard() })
	if unheard() {
		return len(p), nil
	}
	if err := l.put(&l.output, p); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (l *Line) send(ctx context.Context, text string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.await(ctx, func() bool { return len(l.input) < maxUnread || l.inputEnded || l.exited })
	switch {
	case err != nil:
		return err
	case !l.started:
		return fault.Throw("ERR_CHANNEL_NOT_STARTED", "'%s' has not started: list it in `targets:` before the steps that write to it", l.r.Name())
	case l.exited:
		return fault.Throw(closed, "'%s' has exited, and takes no input", l.r.Name()).WithData(value.MapOf("side", "input"))
	case l.inputEnded:
		return fault.Throw(closed, "the input of '%s' was ended", l.r.Name()).WithData(value.MapOf("side", "input"))
	}
	return l.put(&l.input, []byte(text))
}

func (l *Line) endInput() { l.change(func() { l.inputEnded = true }) }

func (l *Line) addReader() (leave func()) {
	l.change(func() { l.readers++ })
	return func() {
		l.change(func() {
			l.readers--
			if l.readers == 0 {
				l.take(&l.output, len(l.output))
			}
		})
	}
}

// readUntil takes the output up to the end of marker. A read that fails takes nothing.
func (l *Line) readUntil(ctx context.Context, marker string) (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.reading {
		return "", fault.Throw("ERR_CHANNEL_CONCURRENT_READ", "another read of '%s' is waiting; put the reads in one sequence", l.r.Name())
	}
	l.reading = true
	defer func() { l.reading = false }()

	sought, searched, end := []byte(marker), 0, -1
	err := l.await(ctx, func() bool {
		if at := bytes.Index(l.output[min(searched, len(l.output)):], sought); at >= 0 {
			end = searched + at + len(sought)
		}
		searched = max(len(l.output)-len(sought), 0)
		return end >= 0 || len(l.output) >= maxUnread || l.exited
	})
	if end >= 0 {
		return asText(l.take(&l.output, end)), nil
	}
	return "", l.notFound(marker, err)
}

func (l *Line) notFound(marker string, interruption error) error {
	// Secrets go before the text is cut or quoted, either of which could disguise one.
	text := l.r.Secrets().Text(asText(l.output))
	head, tail := strings.ToValidUTF8(text[:min(len(text), maxQuoted)], ""), strings.ToValidUTF8(text[max(len(text)-maxQuoted, 0):], "")
	timeout, timedOut := errors.AsType[timeoutError](interruption)
	switch {
	case timedOut:
		return fault.Throw("ERR_CHANNEL_READ_TIMEOUT", "'%s' did not print %q within %s; it printed %q", l.r.Name(), marker, timeout.waited, tail).
			WithData(value.MapOf("text", text))
	case interruption != nil:
		return interruption
	case len(l.output) >= maxUnread:
		return fault.Throw("ERR_CHANNEL_OVERFLOW", "'%s' printed %d MiB without %q", l.r.Name(), maxUnread>>20, marker).WithData(value.MapOf("head", head))
	}
	return fault.Throw(closed, "'%s' exited without printing %q; it printed %q", l.r.Name(), marker, tail).
		WithData(value.MapOf("side", "output", "text", text))
}

func asText(output []byte) string { return strings.ToValidUTF8(string(output), "\uFFFD") }

// await is called with the lock, which it gives up while it waits.
func (l *Line) await(ctx context.Context, ready func() bool) error {
	for !ready() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		changed := l.changed
		l.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		l.mu.Lock()
	}
	return nil
}

func (l *Line) put(queue *[]byte, data []byte) error {
	if err := l.account.Take(int64(len(data))); err != nil {
		return err
	}
	*queue = append(*queue, data...)
	l.notify()
	return nil
}

func (l *Line) take(queue *[]byte, count int) []byte {
	taken := (*queue)[:count]
	*queue = (*queue)[count:]
	if len(*queue) == 0 {
		*queue = nil
	}
	l.account.Give(int64(count))
	l.notify()
	return taken
}

func (l *Line) change(edit func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	edit()
	l.notify()
}

func (l *Line) notify() {
	close(l.changed)
	l.changed = make(chan struct{})
}
