// Package durablejournalfile is a journal of durable runs in a folder, with a file of JSON lines for each run.
package durablejournalfile

import (
	"context"
	"crypto/rand"
	_ "embed"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/modules/durablelocal"
	"github.com/telo-operator/telo-operator/internal/modules/internal/folder"
	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "durable-journal-file".
var Module = kernel.Module{
	Name:        "durable-journal-file",
	Versions:    "<0.10.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Journal": kernel.Configured(newJournal)},
}

type journal struct {
	r         *kernel.Resource
	directory string
	// root keeps every name, and every link, within the folder.
	root *os.Root
	// worker names this instance in its claims.
	worker string
	index  index

	mu      sync.Mutex
	changed chan struct{}
}

var _ durablelocal.Journal = (*journal)(nil)

func newJournal(_ context.Context, r *kernel.Resource, config struct{ Directory string }) (kernel.Instance, error) {
	return &journal{r: r, directory: config.Directory, worker: rand.Text(), changed: make(chan struct{})}, nil
}

func (j *journal) Init(ctx context.Context) error {
	workers, err := j.r.Host().Disk.Locate(filepath.Join(j.directory, workersFolder))
	if err != nil {
		return err
	}
	if err := folder.Make(workers); err != nil {
		return err
	}
	j.root, err = kernel.Open(ctx, j.r, "folder", func(context.Context) (*os.Root, error) { return os.OpenRoot(filepath.Dir(workers)) })
	if err != nil {
		return err
	}
	_, err = j.r.Effect(ctx, "worker", func(ctx context.Context) (effects.Inverse, error) {
		leave, err := j.join(ctx)
		return func(context.Context) error {
			_ = j.reserve(0) // Giving back cannot fail.
			return leave()
		}, err
	})
	return err
}

func (j *journal) Changed() <-chan struct{} {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.changed
}

func (j *journal) announce() {
	j.mu.Lock()
	defer j.mu.Unlock()
	close(j.changed)
	j.changed = make(chan struct{})
}

func (*journal) InTransaction(context.Context) bool { return false }

func (j *journal) now() time.Time { return j.r.Host().Clock.Now().UTC().Truncate(time.Millisecond) }
