package lsp

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/internal/objectfile"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// The kinds of the document that makes a file a module.
const applicationKind, libraryKind = "Telo.Application", "Telo.Library"

// entryOf returns the file that `telo check` would be given to check an open one: the file itself, or the
// manifest that includes it. It returns "" for YAML that is not Telo's.
func (w *workspace) entryOf(open *buffer) string {
	content := open.text.content
	if headerOf(content) != nil || holdsObjects(content) {
		return open.path
	}
	for _, path := range w.possibleOwners(open) {
		isOpenFile := func(file manifest.Source) bool {
			return realPath(filepath.Join(rootOf(path), file.Path)) == realPath(open.path)
		}
		if slices.ContainsFunc(includesOf(w.source(path, nil)), isOpenFile) {
			return path
		}
	}
	if filepath.Base(open.path) == manifest.DefaultFile {
		return open.path
	}
	return ""
}

var kindWithAlias = lazy.Regexp(`kind["']?:\s*["']?[A-Z]\w*\.[A-Z]`)

// possibleOwners lists the files that may include an open one: those that are open, and those in its folder
// and above it. There, manifests of other names than telo.yaml count only for a file that looks like Telo's,
// so that typing in other YAML does not read whole folders.
func (w *workspace) possibleOwners(open *buffer) []string {
	var paths []string
	for _, key := range slices.Sorted(maps.Keys(w.buffers)) {
		paths = append(paths, w.buffers[key].path)
	}
	looksLikeTelo := kindWithAlias().MatchString(open.text.content)
	for below, folder := open.path, filepath.Dir(open.path); folder != below; below, folder = folder, filepath.Dir(folder) {
		paths = append(paths, filepath.Join(folder, manifest.DefaultFile))
		if !looksLikeTelo {
			continue
		}
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if extension := filepath.Ext(entry.Name()); extension == ".yaml" || extension == ".yml" {
				paths = append(paths, filepath.Join(folder, entry.Name()))
			}
		}
	}
	return paths
}

// includesOf returns the files that a module lists under `include`.
func includesOf(module manifest.Source) []manifest.Source {
	content := contentOf(module)
	if !strings.Contains(content, "include") {
		return nil
	}
	var patterns []string
	for _, pattern := range headerOf(content).Get("include").Elements() {
		patterns = append(patterns, pattern.Text())
	}
	files, _ := module.Select(patterns)
	return files
}

// headerOf returns a file's Telo.Application or Telo.Library document, or nil.
func headerOf(content string) *manifest.Node {
	return findDocument(content, applicationKind, libraryKind)
}

func holdsObjects(content string) bool {
	return strings.Contains(content, objectfile.Kind) && findDocument(content, objectfile.Kind, "List") != nil
}

// findDocument returns the first document of one of the kinds, even in a file that does not parse.
// The positions in it are not those of the file.
func findDocument(content string, kinds ...string) *manifest.Node {
	mender := newMender()
	for _, document := range splitDocuments(content) {
		if !slices.ContainsFunc(kinds, func(kind string) bool { return strings.Contains(document, kind) }) {
			continue
		}
		if _, node := mender.salvage(document); slices.Contains(kinds, node.Get("kind").Text()) {
			return node
		}
	}
	return nil
}

// origin leads from the positions of one compilation to the files that the editor has.
type origin struct {
	// path is that of the entry, or of the file that holds the object.
	path string
	// object is set if the manifests lie inside a TeloApplication.
	object *objectfile.Object
}

// spot is a position of the compiler in a file on this machine.
type spot struct {
	path string
	at   fault.Position
}

// locate reports false for a position that the editor cannot show: one in a library that is built in or
// fetched, or in a TeloApplication's text that is not written line for line.
func (o origin) locate(at fault.Position) (spot, bool) {
	if o.object != nil {
		at = o.object.Place(at)
		return spot{path: o.path, at: at}, at.File == filepath.Base(o.path)
	}
	isElsewhere := at.File == "" || strings.HasPrefix(at.File, builtinScheme) || strings.Contains(at.File, "://")
	return spot{path: filepath.Join(filepath.Dir(o.path), filepath.FromSlash(at.File)), at: at}, !isElsewhere
}
