package schema

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// The codes of a host path that names the wrong thing. At a boot each starts with ERR_.
const (
	EntryMismatch   = "HOST_PATH_ENTRY_MISMATCH"
	ContentMismatch = "HOST_PATH_CONTENT_MISMATCH"
	PathUnreadable  = "HOST_PATH_UNREADABLE"
)

// MediaTypes are those that a host path may ask of its file.
var MediaTypes = []string{"application/pdf", "image/gif", "image/jpeg", "image/png", "image/webp"}

// IsAbsolute judges a path alike on every system, so that a check holds wherever the manifest runs.
func IsAbsolute(name string) bool {
	hasDrive := len(name) > 2 && (name[1:3] == ":/" || name[1:3] == `:\`)
	return hasDrive || strings.HasPrefix(name, "/") || strings.HasPrefix(name, `\\`)
}

// ResolvePaths makes the relative host paths in v start from an absolute folder.
func (v *Validator) ResolvePaths(x any, folder string) (any, error) {
	if !v.hostPaths {
		return x, nil
	}
	return v.convert(x, nil, func(c *converter, n *node, member any) (any, bool) {
		text, _ := member.(string)
		if !c.binds(n) || n.value.name != HostPathType || text == "" || IsAbsolute(text) {
			return nil, false
		}
		return path.Join(folder, text), true
	})
}

// HostEntry is a host path whose schema says what it must name.
type HostEntry struct {
	// At leads to the path in its value.
	At   []string
	Path string
	// Entry is "file", "directory", or "" for either.
	Entry string
	// MediaType is what a file must hold, or "".
	MediaType string
}

// HostEntries returns the host paths of a valid value whose schemas say what they name.
func (v *Validator) HostEntries(x any) ([]HostEntry, error) {
	if !v.hostPaths {
		return nil, nil
	}
	var entries []HostEntry
	_, err := v.convert(x, nil, func(c *converter, n *node, member any) (any, bool) {
		if text, isText := member.(string); isText && c.binds(n) && n.value.entry+n.value.mediaType != "" && IsAbsolute(text) {
			entries = append(entries, HostEntry{At: slices.Clone(c.path), Path: text, Entry: n.value.entry, MediaType: n.value.mediaType})
		}
		return nil, false
	})
	return entries, err
}

// Check looks at what the path names among files. It passes if that is nothing yet.
func (e HostEntry) Check(files fs.FS) *fault.Error {
	info, err := fs.Stat(files, e.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fault.New(PathUnreadable, "%w", err)
	case info.IsDir() && (e.Entry == "file" || e.MediaType != ""):
		return fault.New(EntryMismatch, "'%s' is a directory, and must be a file", path.Base(e.Path))
	case !info.IsDir() && e.Entry == "directory":
		return fault.New(EntryMismatch, "'%s' is a file, and must be a directory", path.Base(e.Path))
	case e.MediaType == "":
		return nil
	}
	head, err := headOf(files, e.Path, info)
	if err != nil {
		return fault.New(PathUnreadable, "%w", err)
	}
	if http.DetectContentType(head) != e.MediaType {
		return fault.New(ContentMismatch, "'%s' must hold %s", path.Base(e.Path), e.MediaType)
	}
	return nil
}

func headOf(files fs.FS, name string, info fs.FileInfo) ([]byte, error) {
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("'%s' is no regular file", path.Base(name))
	}
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	const sniffed = 512
	return io.ReadAll(io.LimitReader(file, sniffed))
}
