package host

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/telo-operator/telo-operator/internal/runner"
)

// importFiles copies an application's folder from the manager's volume, unless it is here already.
//
// The copy is made beside its place, checked against the manager's digests, synced, and then renamed.
// So the folder is whole or absent, whenever the process is killed.
func importFiles(ctx context.Context, from caller, folder string) error {
	if err := os.MkdirAll(filepath.Dir(folder), 0o770); err != nil {
		return err
	}
	// No application's name begins with a dot.
	incoming := filepath.Join(filepath.Dir(folder), "."+filepath.Base(folder)+".incoming")
	lock, err := lockFile(ctx, incoming+".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	files, err := ask(ctx, from, runner.ListFiles, runner.Nothing{})
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(incoming), os.Mkdir(incoming, 0o770)); err != nil {
		return err
	}
	root, err := os.OpenRoot(incoming)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		if err := copyFile(ctx, from, root, file); err != nil {
			return fmt.Errorf("%s: %w", file.Path, err)
		}
	}
	for _, file := range append(files, runner.FileInfo{Path: "."}) {
		if err := verify(root, file); err != nil {
			return fmt.Errorf("%s: %w", file.Path, err)
		}
	}
	if err := os.Rename(incoming, folder); err != nil {
		return err
	}
	parent, err := os.Open(filepath.Dir(folder))
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}

// lockFile keeps other boots off, also those of other pods on the claim. Closing the file unlocks it.
func lockFile(ctx context.Context, name string) (*os.File, error) {
	file, err := os.OpenFile(name, os.O_CREATE|os.O_RDWR, 0o660)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) || ctx.Err() != nil {
			return nil, errors.Join(err, file.Close())
		}
		time.Sleep(firstDelay)
	}
}

func copyFile(ctx context.Context, from caller, root *os.Root, info runner.FileInfo) error {
	if info.Digest == "" {
		return root.MkdirAll(info.Path, 0o770)
	}
	file, err := root.OpenFile(info.Path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o660)
	if err != nil {
		return err
	}
	defer file.Close()
	for offset := int64(0); offset < info.Size; {
		part, err := ask(ctx, from, runner.ReadFile, runner.FilePart{Path: info.Path, Offset: offset})
		if err != nil || len(part) == 0 {
			return errors.Join(err, io.ErrUnexpectedEOF)
		}
		if _, err := file.Write(part); err != nil {
			return err
		}
		offset += int64(len(part))
	}
	return file.Close()
}

// verify syncs a file or a folder, and reads a file back.
func verify(root *os.Root, info runner.FileInfo) error {
	file, err := root.Open(info.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := file.Sync(); err != nil || info.Digest == "" {
		return err
	}
	digest := sha256.New()
	if _, err := io.Copy(digest, file); err != nil {
		return err
	}
	if fmt.Sprintf("%x", digest.Sum(nil)) != info.Digest {
		return errors.New("the copy differs from the original")
	}
	return nil
}
