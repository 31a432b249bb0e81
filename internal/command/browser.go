package command

import (
	"cmp"
	"os"
	"os/exec"
	"runtime"
	"sync"

	"golang.org/x/term"
)

// maxPages keeps a manifest that opens pages in a loop from flooding the desktop.
const maxPages = 16

// browser opens each page once, for the person who has started the application.
type browser struct {
	// program is the user's choice, from $BROWSER.
	program string

	mu     sync.Mutex
	opened map[string]bool
}

// browse returns what opens pages, or nil if nobody sits at the terminal.
func (s *session) browse() func(url string) {
	if s.noInput || !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	return (&browser{program: s.env["BROWSER"], opened: map[string]bool{}}).open
}

func (b *browser) open(url string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.opened[url] || len(b.opened) >= maxPages {
		return
	}
	b.opened[url] = true
	desktop := map[string]string{"darwin": "open", "windows": "explorer"}[runtime.GOOS]
	opener := exec.Command(cmp.Or(b.program, desktop, "xdg-open"), url) //nolint:gosec // The kernel lets only web addresses through.
	// The address is in the log, so a machine without a browser loses nothing.
	if opener.Start() == nil {
		go func() { _ = opener.Wait() }()
	}
}
