package lsp

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"

	"go.lsp.dev/uri"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/telo-operator/telo-operator/internal/kernel/local"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// buffer is a file that is open in the editor. It is never changed.
type buffer struct {
	uri     uri.URI
	path    string
	version int32
	text    *text
	// unsaved is set from an edit until the next save.
	unsaved bool
}

// workspace is the disk with the editor's buffers laid over it, at one moment. An edit makes a new one, so
// any goroutine may read it.
type workspace struct {
	// buffers are known by their real paths, since an import may reach a file through a link.
	buffers map[string]*buffer
}

// realPath resolves the symbolic links in the path of a file, which need not exist.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if folder := filepath.Dir(path); folder != path {
		return filepath.Join(realPath(folder), filepath.Base(path))
	}
	return path
}

func (w *workspace) with(open *buffer) *workspace {
	changed := w.without(open)
	changed.buffers[realPath(open.path)] = open
	return changed
}

func (w *workspace) without(closed *buffer) *workspace {
	buffers := map[string]*buffer{}
	maps.Copy(buffers, w.buffers)
	maps.DeleteFunc(buffers, func(_ string, open *buffer) bool { return open.uri == closed.uri })
	return &workspace{buffers: buffers}
}

// opened returns nil for a document that is not open.
func (w *workspace) opened(document uri.URI) *buffer {
	if !document.IsFile() {
		return nil
	}
	return w.buffers[realPath(document.FsPath())]
}

// uriOf names a file as the editor does, if it is open.
func (w *workspace) uriOf(path string) uri.URI {
	if open := w.buffers[realPath(path)]; open != nil {
		return open.uri
	}
	return uri.File(path)
}

// textOf returns a file as the editor shows it, or would. It is empty if it cannot be read.
func (w *workspace) textOf(path string) *text {
	if open := w.buffers[realPath(path)]; open != nil {
		return open.text
	}
	return newText(contentOf(w.source(path, nil)))
}

// contentOf returns a file as UTF-8 without a byte order mark, or "" if it cannot be read.
func contentOf(file manifest.Source) string {
	data, _ := file.Read(manifest.MaxBytes)
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(decoded)
}

// isBeingTyped reports whether a text stands in a buffer that has changed since it was saved.
func (w *workspace) isBeingTyped(written string) bool {
	for _, open := range w.buffers {
		if open.unsaved && strings.Contains(open.text.content, written) {
			return true
		}
	}
	return false
}

// source returns a file for the compiler, whose positions are then relative to its folder. Unless read is
// nil, it gets the real path of everything that is asked for, found or not.
func (w *workspace) source(path string, read map[string]bool) manifest.Source {
	source := local.Source(filepath.Dir(path), path)
	source.Bundle.Files = workspaceFS{workspace: w, root: rootOf(path), read: read}
	return source
}

func rootOf(path string) string { return filepath.VolumeName(path) + string(filepath.Separator) }

type workspaceFS struct {
	*workspace
	root string
	read map[string]bool
}

func (f workspaceFS) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	path := realPath(filepath.Join(f.root, filepath.FromSlash(name)))
	if f.read != nil {
		f.read[path] = true
	}
	if open := f.buffers[path]; open != nil {
		return openText(name, open.text.content)
	}
	// Reading a pipe could wait for ever, and /dev/stdin is the editor's.
	if info, err := os.Stat(path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.New("not a regular file")}
	}
	return os.Open(path)
}

func openText(name, content string) (fs.File, error) {
	return fstest.MapFS{name: {Data: []byte(content)}}.Open(name)
}

// patchedFS is a file system in which some files have other content.
type patchedFS struct {
	fs.FS
	contents map[string]string
}

func (f patchedFS) Open(name string) (fs.File, error) {
	if content, found := f.contents[name]; found {
		return openText(name, content)
	}
	return f.FS.Open(name)
}

// patched returns a file in a copy of its bundle, in which the files at some paths have other content.
func patched(file manifest.Source, contents map[string]string) manifest.Source {
	bundle := *file.Bundle
	bundle.Files = patchedFS{FS: bundle.Files, contents: contents}
	return manifest.Source{Bundle: &bundle, Path: file.Path}
}
