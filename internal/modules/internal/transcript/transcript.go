// Package transcript records what an application under test prints.
package transcript

import (
	"strings"
	"sync"
)

const maxBytes = 1 << 20

// Transcript keeps the first MiB that is written to it. It is safe for concurrent use.
type Transcript struct {
	mu   sync.Mutex
	text []byte
}

func (t *Transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[:min(len(p), maxBytes-len(t.text))]...)
	return len(p), nil
}

func (t *Transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.text) < maxBytes {
		return string(t.text)
	}
	// The last line may end inside a secret, which could then not be removed.
	whole := string(t.text[:strings.LastIndexByte(string(t.text), '\n')+1])
	return whole + "  (the rest of the output is left out)\n"
}
