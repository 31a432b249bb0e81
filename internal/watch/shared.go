package watch

import (
	"io"
	"sync"
	"time"
)

// shared is what outlives revisions. It is safe for concurrent use.
type shared struct {
	sockets sockets
	written written
	ticks   ticks
	input   input
}

// ticks lets each tick of a schedule fire once while two revisions are alive.
type ticks struct {
	mu   sync.Mutex
	last map[string]time.Time
}

func (t *ticks) claim(schedule string, due time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !due.After(t.last[schedule]) {
		return false
	}
	if t.last == nil {
		t.last = map[string]time.Time{}
	}
	t.last[schedule] = due
	return true
}

// input shares the standard input. A read of it cannot be interrupted, so a revision that was stopped at a
// prompt would take the next line from its successor.
type input struct {
	once   sync.Once
	chunks chan []byte
}

// pump starts with the first read, because a process in the background is stopped if it reads its terminal.
func (in *input) pump(source io.Reader) <-chan []byte {
	in.once.Do(func() {
		in.chunks = make(chan []byte)
		go func() {
			defer close(in.chunks)
			for {
				chunk := make([]byte, 4096)
				n, err := source.Read(chunk)
				if n > 0 {
					in.chunks <- chunk[:n]
				}
				if err != nil {
					return
				}
			}
		}()
	})
	return in.chunks
}

// reader returns the input of a revision, which ends when the revision does.
func (in *input) reader(source io.Reader, ended <-chan struct{}) io.Reader {
	return &inputReader{input: in, source: source, ended: ended}
}

type inputReader struct {
	input  *input
	source io.Reader
	ended  <-chan struct{}
	unread []byte
}

func (r *inputReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		select {
		case r.unread = <-r.input.pump(r.source):
		case <-r.ended:
		}
	}
	if len(r.unread) == 0 {
		return 0, io.EOF
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
