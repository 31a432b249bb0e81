package blobfs

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/internal/folder"
	"github.com/telo-operator/telo-operator/kernel"
)

const (
	// abandonedAfter is how long a staged file may go without a write before its writer counts as dead.
	abandonedAfter = 24 * time.Hour
	sweepInterval  = time.Hour
	nameBytes      = 16
)

// staging is the folder in which blobs are written, before a rename shows them to readers.
type staging struct {
	r      *kernel.Resource
	folder string

	mu    sync.Mutex
	swept time.Time
}

func (s *staging) create() (*os.File, error) {
	name := make([]byte, nameBytes)
	_, _ = rand.Read(name) // It never fails.
	located, err := s.r.Host().Disk.Locate(filepath.Join(s.folder, hex.EncodeToString(name)))
	if err != nil {
		return nil, err
	}
	if err := folder.Make(filepath.Dir(located)); err != nil {
		return nil, err
	}
	// The sweep comes first, because abandoned files may be what fills the disk.
	if now := s.r.Host().Clock.Now(); s.claimSweep(now) {
		if err := sweep(filepath.Dir(located), now.Add(-abandonedAfter)); err != nil {
			s.r.Logger().Warn("Abandoned uploads could not be removed", "error", err.Error())
		}
	}
	return os.OpenFile(located, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

func (s *staging) claimSweep(now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now.Sub(s.swept) < sweepInterval {
		return false
	}
	s.swept = now
	return true
}

// sweep removes the staged files that were last written before a time. It leaves files with other names.
func sweep(path string, before time.Time) error {
	entries, failures := os.ReadDir(path)
	for _, entry := range entries {
		if name, err := hex.DecodeString(entry.Name()); err != nil || len(name) != nameBytes {
			continue
		}
		info, err := entry.Info()
		if err == nil && info.ModTime().Before(before) {
			err = os.Remove(filepath.Join(path, entry.Name()))
		}
		if !errors.Is(err, fs.ErrNotExist) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}
