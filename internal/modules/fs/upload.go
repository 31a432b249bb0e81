package fs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/uuid"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// errPastBound is turned into ERR_FILE_TOO_LARGE where the path is known.
var errPastBound = errors.New("the content is larger than maxBytes")

// writeStream replaces the file only once the stream has ended well, so a failed upload changes nothing.
func (f folder) writeStream(ctx context.Context, name string, content *value.Stream, inputs writeInputs) (any, error) {
	defer content.Close()
	source := &bounded{Reader: flow.NewSource(content).Under(ctx), most: inputs.MaxBytes}
	located, err := f.disk.Locate(name)
	if err == nil && inputs.CreateParents {
		err = withParents(located, func() error { return f.replace(located, source) })
	} else if err == nil {
		err = f.replace(located, source)
	}
	switch {
	case errors.Is(source.failure, errPastBound):
		return nil, pastBound(name, *inputs.MaxBytes, nil)
	case source.failure != nil:
		return nil, source.failure
	case err != nil:
		return nil, failed("write", name, err)
	}
	f.resource.Logger().DebugContext(ctx, "Wrote", "file.path", name, "file.size", source.read)
	return value.MapOf("bytesWritten", source.read), nil
}

// replace keeps the permissions of the old file, and writes through a symbolic link as an ordinary write does.
func (f folder) replace(located string, source io.Reader) error {
	if target, err := filepath.EvalSymlinks(located); err == nil {
		located = target
	}
	old, err := os.Stat(located)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case old.IsDir():
		return syscall.EISDIR
	case !old.Mode().IsRegular():
		// A device or a pipe is written to, never replaced.
		return fill(located, os.O_WRONLY, 0, source)
	}
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	staged := stagingName(located)
	defer os.Remove(staged)
	if err := fill(staged, newFile, mode, source); err != nil {
		return err
	}
	// The umask has narrowed the mode.
	if old != nil {
		if err := os.Chmod(staged, mode); err != nil {
			return err
		}
	}
	f.locks.of(located).Lock()
	defer f.locks.of(located).Unlock()
	return os.Rename(staged, located)
}

// stagingName returns a hidden name beside a path, from which a rename cannot cross file systems.
func stagingName(located string) string {
	return filepath.Join(filepath.Dir(located), ".telo-"+uuid.NewString())
}

const newFile = os.O_WRONLY | os.O_CREATE | os.O_EXCL

// fill writes all of source to a file. A new one is on the disk when it returns, ready to be renamed.
func fill(located string, flags int, mode fs.FileMode, source io.Reader) error {
	file, err := os.OpenFile(located, flags, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	if err == nil && flags == newFile {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// withParents makes the folders that lead to a path, and takes them away again if work fails.
func withParents(located string, work func() error) error {
	var missing []string
	for dir := filepath.Dir(located); ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, dir)
	}
	err := os.MkdirAll(filepath.Dir(located), 0o777)
	if err == nil {
		err = work()
	}
	if err != nil {
		for _, dir := range missing {
			_ = os.Remove(dir) // One that another call has put something in stays.
		}
	}
	return err
}

// bounded counts what is read, and tells the failure of its source from that of the disk.
type bounded struct {
	io.Reader
	// most is nil for no bound.
	most    *int64
	read    int64
	failure error
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	b.read += int64(n)
	if b.most != nil && b.read > *b.most {
		n, err = 0, errPastBound
	}
	if !errors.Is(err, io.EOF) {
		b.failure = err
	}
	return n, err
}
