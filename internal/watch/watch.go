// Package watch is the loop of `telo run --watch`: it boots a new revision of an application whenever
// one of its files changes.
//
// At most two revisions matter at a time. One serves, and one boots beside it, on the same sockets. Only
// when the new one's targets have run does it get the connections, and then the old one is stopped. So an
// edit that fails at any stage leaves the old one serving, and a good one refuses no client.
package watch

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
)

const (
	pollInterval = 100 * time.Millisecond
	// maxDebounce is how long changes that keep coming put off a new revision.
	maxDebounce = time.Second
	// endlessAfter is when the targets of a revision that serves already are taken to be a loop.
	endlessAfter = 5 * time.Second
)

// Build is an application that has been compiled, perhaps with errors.
type Build interface {
	// New prepares a boot, on a host that it has passed through adapt.
	New(adapt func(kernel.Host) kernel.Host) (*kernel.App, error)
	// ShowFailure tells the user of an error of New, or of the boot. It may be called from any goroutine.
	ShowFailure(err error, report kernel.Report)
}

// Options connect the loop to a command line.
type Options struct {
	// Compile reads the application through files, and prints nothing.
	Compile func(ctx context.Context, files *Files) Build
	// Say prints a line about the loop itself.
	Say func(format string, args ...any)
	// WorkDir is the folder from which files are named in those lines.
	WorkDir string
}

type watcher struct {
	Options
	shared *shared
	// files are those that the last edit has read, whether or not it was good. Compiling it took sources.
	files   *Files
	sources []string
	// ignored has the files of which the user has been told that they are not followed.
	ignored map[string]bool

	// Either may be nil.
	serving, booting *revision
	// count is the number of the last revision that has taken over.
	count int
	// running counts the revisions that have not been torn down.
	running sync.WaitGroup
}

// Run returns once ctx is cancelled and every revision is torn down.
func Run(ctx context.Context, o Options) {
	w := &watcher{Options: o, shared: &shared{}, ignored: map[string]bool{}}
	defer w.running.Wait()
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	w.reload(ctx, changes{})
	var pending changes
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-w.booting.whenStarted():
			w.takeOver()
		case <-w.booting.whenEnded():
			w.bootEnded(ctx)
		case <-w.serving.whenEnded():
			w.serviceEnded(ctx)
		case <-ticker.C:
			if w.booting != nil && w.booting.isEndless(w.serving) {
				w.takeOver()
			}
			found := w.files.poll()
			found.files = w.withoutWritten(found.files)
			if pending.settle(found) {
				w.reload(ctx, pending)
				pending = changes{}
			}
		}
	}
}

// reload boots the application as it is now. Editors and the application itself leave files in its folders,
// so a change in a folder's entries counts only if it changes which files the compiler reads.
func (w *watcher) reload(ctx context.Context, cause changes) {
	files := newFiles()
	build := w.Compile(ctx, files)
	sources := files.names()
	if w.files != nil {
		changed := cause.files
		if len(changed) == 0 {
			changed = w.withoutWritten(difference(w.sources, sources))
		}
		if len(changed) == 0 {
			w.files.adopt(files)
			return
		}
		w.Say("%s changed", strings.Join(relativeTo(w.WorkDir, changed), ", "))
	}
	w.files, w.sources = files, sources
	next, err := newRevision(build, files, w.shared)
	if err != nil {
		build.ShowFailure(err, kernel.Report{})
		w.sayWhatRuns(ctx)
		return
	}
	w.dropBooting()
	w.booting = next
	next.start(ctx, &w.running)
}

// withoutWritten leaves out of the files that have changed those that the application writes.
func (w *watcher) withoutWritten(changed []string) []string {
	return slices.DeleteFunc(changed, func(path string) bool {
		if !w.ignored[path] && w.shared.written.has(path) {
			w.ignored[path] = true
			w.Say("not following %s, which the application may write", relativeTo(w.WorkDir, []string{path})[0])
		}
		return w.ignored[path]
	})
}

// dropBooting makes room for a newer revision. One that alone answers clients goes on doing so meanwhile.
func (w *watcher) dropBooting() {
	switch {
	case w.booting == nil:
	case w.serving == nil && w.booting.network.listens():
		w.takeOver()
	default:
		w.booting.stop()
	}
}

func (w *watcher) takeOver() {
	old := w.serving
	w.serving, w.booting = w.booting, nil
	w.serving.files.seal()
	w.serving.network.handOver()
	if old != nil {
		old.cancel()
	}
	w.count++
	w.Say("revision %d is running", w.count)
}

func (w *watcher) bootEnded(ctx context.Context) {
	if w.booting.hasStarted() {
		w.takeOver()
		return
	}
	w.booting = nil
	w.sayWhatRuns(ctx)
}

func (w *watcher) serviceEnded(ctx context.Context) {
	w.serving = nil
	if w.booting == nil && ctx.Err() == nil {
		w.Say("revision %d has ended; waiting for a change", w.count)
	}
}

func (w *watcher) sayWhatRuns(ctx context.Context) {
	switch {
	case ctx.Err() != nil:
	case w.serving != nil:
		w.Say("revision %d is still running", w.count)
	default:
		w.Say("waiting for a change")
	}
}

// difference returns what is in only one of two sorted lists.
func difference(a, b []string) (only []string) {
	for _, name := range slices.Concat(a, b) {
		_, inA := slices.BinarySearch(a, name)
		_, inB := slices.BinarySearch(b, name)
		if inA != inB {
			only = append(only, name)
		}
	}
	return only
}

// changes are what polls have found.
type changes struct {
	files []string
	// inFolders is set if a folder that was listed has other entries.
	inFolders bool
	since     time.Time
}

func (c *changes) isEmpty() bool { return len(c.files) == 0 && !c.inFolders }

// settle adds what a poll has found, and reports whether it is time to act. That is after a poll that
// finds nothing more, since an editor may save in several steps, and Git changes many files.
func (c *changes) settle(found changes) bool {
	if c.isEmpty() {
		c.since = time.Now()
	}
	c.files = slices.Compact(slices.Sorted(slices.Values(append(c.files, found.files...))))
	c.inFolders = c.inFolders || found.inFolders
	return !c.isEmpty() && (found.isEmpty() || time.Since(c.since) > maxDebounce)
}
