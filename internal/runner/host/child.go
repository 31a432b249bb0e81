package host

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/telo-operator/telo-operator/internal/runner"
)

// awaitOrphanhood returns once the manager that started the process is gone, and no other has held it for
// a while. A connection would not show that: a manager drops it while it is without the API server.
func awaitOrphanhood(folder string, outlast time.Duration) {
	const every = 250 * time.Millisecond
	_, _ = io.Copy(io.Discard, os.Stdin) // It ends either way.
	for heldAt := time.Now(); ; time.Sleep(every) {
		if isHeld(folder) {
			heldAt = time.Now()
		} else if time.Since(heldAt) >= outlast {
			return
		}
	}
}

func isHeld(folder string) bool {
	file, err := os.Open(filepath.Join(folder, runner.HeldFile))
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// removeHome is for an orphan, whose key no manager will remove. It renames the folder first, so that a
// manager that is just starting finds all of it or nothing.
func removeHome(folder string) {
	if ended := folder + ".ended"; os.Rename(folder, ended) == nil {
		_ = os.RemoveAll(ended) // What is left is in a folder for temporary files.
	}
}
