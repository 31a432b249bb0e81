package durablejournalfile

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/replay"
)

const (
	// summaryBytes is about what the index holds for a run.
	summaryBytes = 512
	// coarsestTime is how far apart two changes must be for every file system to tell them apart.
	coarsestTime = 2 * time.Second
)

// index has the summaries of all runs, by the names of their files, so that finding due ones reads no file.
type index struct {
	mu                   sync.Mutex
	unfinished, finished map[string]*summary
	reserved             int64

	// scanning guards the rest.
	scanning sync.Mutex
	// workersChanged is when a worker last came or went, as of the last scan that looked at every file.
	workersChanged, scannedAll time.Time
	// foreign holds the files that are no runs to this release, each with the cause.
	foreign map[string]error
}

func (x *index) find(name string) *summary {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.findLocked(name)
}

func (x *index) findLocked(name string) *summary {
	if s := x.unfinished[name]; s != nil {
		return s
	}
	return x.finished[name]
}

func (x *index) store(name string, s *summary) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.storeLocked(name, s)
}

func (x *index) storeLocked(name string, s *summary) {
	if x.unfinished == nil {
		x.unfinished, x.finished = map[string]*summary{}, map[string]*summary{}
	}
	delete(x.unfinished, name)
	delete(x.finished, name)
	if s.isUnfinished() {
		x.unfinished[name] = s
	} else if s.exists() {
		x.finished[name] = s
	}
}

// replace is store for a reader without the lock, whose summary may be older than one that came meanwhile.
func (x *index) replace(name string, old, s *summary) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.findLocked(name) == old {
		x.storeLocked(name, s)
	}
}

// matching returns the finished or unfinished runs that pass a test.
func (j *journal) matching(finished bool, test func(*summary) bool) ([]*summary, error) {
	if err := j.refresh(); err != nil {
		return nil, err
	}
	j.index.mu.Lock()
	defer j.index.mu.Unlock()
	all := j.index.unfinished
	if finished {
		all = j.index.finished
	}
	var found []*summary
	for _, s := range all {
		if test(s) {
			found = append(found, s)
		}
	}
	return found, nil
}

// reserve counts the index against the host's limit on stores. Only a new run is ever refused for that, so
// that a journal which is too large can still be worked off.
func (j *journal) reserve(runs int) error {
	j.index.mu.Lock()
	defer j.index.mu.Unlock()
	bytes := int64(runs) * summaryBytes
	err := j.r.Reserve(bytes - j.index.reserved)
	if err == nil {
		j.index.reserved = bytes
	}
	return err
}

func (x *index) len() int {
	x.mu.Lock()
	defer x.mu.Unlock()
	return len(x.unfinished) + len(x.finished)
}

// refresh takes in what other workers have written. One that has had the folder to itself reads nothing.
func (j *journal) refresh() error {
	x := &j.index
	x.scanning.Lock()
	defer x.scanning.Unlock()
	workers, err := fs.ReadDir(j.root.FS(), workersFolder)
	if err != nil {
		return err
	}
	shared := false
	for _, worker := range workers {
		shared = (worker.Name() != j.worker && j.isAlive(worker.Name())) || shared
	}
	info, err := j.root.Stat(workersFolder)
	if err != nil {
		return err
	}
	began := time.Now()
	all := !info.ModTime().Equal(x.workersChanged) || (shared && began.Sub(x.scannedAll) > time.Minute)
	if !all && !shared && x.scannedAll.Sub(x.workersChanged).Abs() > coarsestTime {
		return nil
	}
	all = all || (!shared && began.Sub(x.workersChanged).Abs() > coarsestTime)
	if err := j.scan(all); err != nil || !all {
		return err
	}
	x.workersChanged, x.scannedAll = info.ModTime(), began
	return nil
}

// scan looks at the files of unfinished and new runs, or at all.
func (j *journal) scan(all bool) error {
	x := &j.index
	x.mu.Lock()
	gone := make(map[string]*summary, len(x.unfinished)+len(x.finished))
	maps.Copy(gone, x.unfinished)
	maps.Copy(gone, x.finished)
	x.mu.Unlock()
	listing, err := j.root.Open(".")
	if err != nil {
		return err
	}
	defer listing.Close()
	names, err := listing.Readdirnames(0)
	if err != nil {
		return err
	}
	for _, name := range names {
		known := gone[name]
		delete(gone, name)
		if !strings.HasSuffix(name, extension) || (!all && (x.foreign[name] != nil || (known != nil && known.Status.Finished()))) {
			continue
		}
		if err := j.look(name, known); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for name, known := range gone {
		// A listing may miss a file that is being replaced.
		if err := j.look(name, known); errors.Is(err, fs.ErrNotExist) {
			x.replace(name, known, &summary{})
		}
	}
	return nil
}

func (j *journal) look(name string, known *summary) error {
	info, err := j.root.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || (known != nil && known.size == info.Size() && known.modified.Equal(info.ModTime())) {
		return err
	}
	file, err := j.root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	current, err := summarize(file, known)
	if err == nil && current.exists() && fileOf(current.id) != name {
		err = fault.New(replay.Undecodable, "%s holds a run whose file has another name", name)
	}
	switch x := &j.index; {
	case err == nil:
		x.replace(name, known, current)
		delete(x.foreign, name)
	case fault.CodeOf(err) != replay.Undecodable:
		return err
	case x.foreign[name] == nil:
		if x.foreign == nil {
			x.foreign = map[string]error{}
		}
		x.foreign[name] = err
		j.r.Logger().Error("Left a file of the journal alone", "error", err.Error())
	}
	return nil
}

// reportForeign makes the journal impaired until its foreign files are mended or removed. Each may be a run
// that goes no further, and no workflow can count it among its own.
func (j *journal) reportForeign() {
	x := &j.index
	x.scanning.Lock()
	defer x.scanning.Unlock()
	for _, name := range slices.Sorted(maps.Keys(x.foreign)) {
		if err := j.look(name, nil); errors.Is(err, fs.ErrNotExist) {
			delete(x.foreign, name)
		}
		if cause := x.foreign[name]; cause != nil {
			j.r.SetHealth(kernel.Impaired, "a file of the journal cannot be read: "+cause.Error())
			return
		}
	}
	j.r.SetHealth("", "")
}
