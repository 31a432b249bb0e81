package lsp

import (
	"context"
	"maps"
	"sync"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// notFetched is the code of an import whose library is not here yet. It is no mistake.
const notFetched = "LIBRARY_NOT_FETCHED"

// libraries holds the libraries that are imported by URL. Compiling only looks them up here, and the
// publisher has the missing ones fetched afterwards.
type libraries struct {
	fetcher manifest.Fetcher

	mu sync.Mutex
	// fetched holds nil for a reference that is being fetched.
	fetched map[string]*fetched
}

type fetched struct {
	source manifest.Source
	err    error
}

func newLibraries(fetcher manifest.Fetcher) *libraries {
	return &libraries{fetcher: fetcher, fetched: map[string]*fetched{}}
}

// lookup is the manifest.Fetcher of one compilation. It never waits.
type lookup struct {
	libraries *libraries
	missing   []string
}

func (l *lookup) Fetch(_ context.Context, reference string) (manifest.Source, error) {
	l.libraries.mu.Lock()
	defer l.libraries.mu.Unlock()
	if known := l.libraries.fetched[reference]; known != nil {
		return known.source, known.err
	}
	l.missing = append(l.missing, reference)
	return manifest.Source{}, fault.New(notFetched, "%s is not checked yet: a library is fetched once its import is saved", reference)
}

// claim reports whether the caller is the first to ask for a library, and so must fetch it.
func (l *libraries) claim(reference string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, claimed := l.fetched[reference]
	if !claimed {
		l.fetched[reference] = nil
	}
	return !claimed
}

func (l *libraries) fetch(ctx context.Context, reference string) {
	source, err := l.fetcher.Fetch(ctx, reference)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fetched[reference] = &fetched{source: source, err: err}
}

// forgetFailures lets the libraries that could not be fetched be tried again.
func (l *libraries) forgetFailures() {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.fetched, func(_ string, known *fetched) bool { return known != nil && known.err != nil })
}
