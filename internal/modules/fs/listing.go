package fs

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type listInputs struct {
	Path, Cursor string
	Recursive    bool
	Exclude      []string
	Limit        int
}

// listing gathers one page.
type listing struct {
	folder
	listInputs
	// byPath sorts whole paths, so that `a.txt` comes between `a` and `a/b`. A cursor needs that order.
	byPath bool
	page   []*value.Map
}

// stop is a place in the order of a listing: an entry, or all that is inside it.
type stop struct {
	entry  fs.DirEntry
	inside bool
	key    string
}

func (f folder) list(ctx context.Context, inputs listInputs) (any, error) {
	l := &listing{folder: f, listInputs: inputs, byPath: f.sortsByPath || inputs.Limit > 0 || inputs.Cursor != ""}
	err := l.visit(ctx, f.resolve(inputs.Path))
	result := value.MapOf("entries", value.List(l.page))
	if errors.Is(err, fs.SkipAll) {
		return result.With("nextCursor", l.page[len(l.page)-1].Text("path")), nil
	}
	return result, err
}

// visit returns fs.SkipAll on meeting an entry that the page has no room for.
func (l *listing) visit(ctx context.Context, dir string) error {
	stops, err := l.stopsIn(dir)
	if err != nil {
		return failed("list", dir, err)
	}
	for _, s := range stops {
		if err := errors.Join(context.Cause(ctx), expr.Spend(ctx, entryWork, 0)); err != nil {
			return err
		}
		name := filepath.Join(dir, s.entry.Name())
		switch path := l.relative(name); {
		case s.inside && (path+"/" > l.Cursor || strings.HasPrefix(l.Cursor, path+"/")):
			err = l.visit(ctx, name)
		case !s.inside && path > l.Cursor:
			err = l.add(ctx, name, path, s.entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) stopsIn(dir string) ([]stop, error) {
	entries, err := l.entries(dir)
	var stops []stop
	for _, entry := range entries {
		if slices.Contains(l.Exclude, entry.Name()) {
			continue
		}
		stops = append(stops, stop{entry: entry, key: entry.Name()})
		if l.Recursive && entry.IsDir() {
			stops = append(stops, stop{entry: entry, inside: true, key: entry.Name() + "/"})
		}
	}
	if l.byPath {
		slices.SortFunc(stops, func(a, b stop) int { return strings.Compare(a.key, b.key) })
	}
	return stops, err
}

func (l *listing) add(ctx context.Context, name, path string, entry fs.DirEntry) error {
	if l.Limit > 0 && len(l.page) == l.Limit {
		return fs.SkipAll
	}
	info, err := entry.Info()
	if err != nil {
		return failed("stat", name, err)
	}
	kind := "other"
	if entry.IsDir() {
		kind = "directory"
	} else if entry.Type().IsRegular() {
		kind = "file"
	}
	l.page = append(l.page, value.MapOf("name", entry.Name(), "path", path, "type", kind, "size", info.Size()))
	return expr.Spend(ctx, 0, entryBytes)
}
