package durablejournalfile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"
)

// workersFolder has a file for each instance of the journal, which that keeps locked. The system frees the
// lock when a process dies, so its runs need not wait for their leases.
const workersFolder = ".workers"

func (j *journal) join(ctx context.Context) (leave func() error, _ error) {
	name := path.Join(workersFolder, j.worker)
	file, err := j.lock(ctx, name, os.O_CREATE)
	if err != nil {
		return nil, err
	}
	return func() error {
		_ = j.root.Remove(name) // Another worker removes what is left.
		return file.Close()
	}, nil
}

// isAlive reports whether a worker may still hold its claims, and clears away one that does not.
func (j *journal) isAlive(worker string) bool {
	if worker == j.worker {
		return true
	}
	name := path.Join(workersFolder, worker)
	file, err := j.root.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	if tryLock(file) != nil {
		return true
	}
	_ = j.root.Remove(name) // It is as dead with its file as without.
	return false
}

// lock opens a file that no other process or goroutine has locked. Closing it frees the lock.
func (j *journal) lock(ctx context.Context, name string, flags int) (*os.File, error) {
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, 10*time.Millisecond) {
		file, err := j.root.OpenFile(name, os.O_RDWR|flags, 0o666)
		if err != nil {
			return nil, err
		}
		// The last holder may have replaced or removed the file.
		if err = tryLock(file); err == nil && j.isAt(name, file) {
			return file, nil
		}
		_ = file.Close()
		if err != nil && !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, &fs.PathError{Op: "lock", Path: name, Err: err}
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func tryLock(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

func (j *journal) isAt(name string, file *os.File) bool {
	opened, err := file.Stat()
	named, missing := j.root.Stat(name)
	return err == nil && missing == nil && os.SameFile(opened, named)
}
