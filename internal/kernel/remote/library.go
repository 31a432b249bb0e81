package remote

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// library gathers a manifest, and all that it names by relative paths. What is wrong in a manifest
// is left for the compiler, which reports it with its position.
func (d *downloader) library(ctx context.Context, l location) error {
	if err := d.need(ctx, l); err != nil {
		return err
	}
	if err := l.verify(d.files[l.String()]); err != nil || d.visited[l.String()] {
		return err
	}
	d.visited[l.String()] = true
	documents := d.documents(l)
	for _, document := range documents {
		if err := d.imports(ctx, l, document); err != nil {
			return err
		}
	}
	if l.inRegistry() {
		return nil // An artifact brings all its own files.
	}
	return d.ownFiles(ctx, l, documents)
}

func (d *downloader) need(ctx context.Context, l location) error {
	switch _, held := d.files[l.String()]; {
	case held:
		return nil
	case l.inRegistry():
		return d.pull(ctx, l)
	default:
		return d.get(ctx, l)
	}
}

func (d *downloader) documents(l location) []*manifest.Node {
	documents, _ := d.parser.Parse(l.String(), d.files[l.String()])
	return documents
}

// sibling resolves a path as the compiler will.
func (l location) sibling(written string) (location, bool) {
	joined := path.Join(path.Dir(l.path), written)
	return location{origin: l.origin, path: joined}, written != "" && !path.IsAbs(written) && fs.ValidPath(joined)
}

func isHeader(document *manifest.Node) bool {
	kind := document.Get("kind").Text()
	return kind == "Telo.Library" || kind == "Telo.Application"
}

func (d *downloader) imports(ctx context.Context, importer location, document *manifest.Node) error {
	var entries []*manifest.Node
	if document.Get("kind").Text() == "Telo.Import" {
		entries = append(entries, document)
	} else if isHeader(document) {
		for _, field := range document.Get("imports").Entries() {
			entries = append(entries, field.Value)
		}
	}
	for _, entry := range entries {
		if err := d.relativeImport(ctx, importer, entry); err != nil {
			return err
		}
	}
	return nil
}

func (d *downloader) relativeImport(ctx context.Context, importer location, entry *manifest.Node) error {
	written, pin, _ := strings.Cut(cmp.Or(entry.Text(), entry.Get("source").Text()), "#")
	l, inside := importer.sibling(written)
	if !inside || strings.Contains(written, ":") || strings.HasPrefix(written, "std/") {
		return nil
	}
	if !isYAML(l.path) {
		l.path = path.Join(l.path, manifest.DefaultFile)
	}
	var err error
	if l.pin, err = canonicalPin(cmp.Or(pin, entry.Get("integrity").Text())); err != nil {
		return fmt.Errorf("%s: %w", entry.At, err)
	}
	return d.library(ctx, l)
}

// ownFiles gathers what a manifest on a web server includes, embeds, or lists by name.
func (d *downloader) ownFiles(ctx context.Context, owner location, documents []*manifest.Node) error {
	var named []string
	for _, document := range documents {
		if !isHeader(document) {
			continue
		}
		named = append(named, plainNames(document.Get("files"), document.Get("assets"))...)
		for _, pattern := range document.Get("include").Elements() {
			if !isPlainName(pattern.Text()) {
				return fmt.Errorf("%s: a web server lists no files, so `include` must name each one", pattern.At)
			}
			if partial, inside := owner.sibling(pattern.Text()); inside {
				if err := d.need(ctx, partial); err != nil {
					return err
				}
				named = embedded(named, d.documents(partial)...)
			}
		}
	}
	named = embedded(named, documents...)
	for _, name := range named {
		// A web server lists no folder, so that of a `!module-path` is made of the files that are named.
		isFolder := slices.ContainsFunc(named, func(other string) bool { return strings.HasPrefix(path.Clean(other), path.Clean(name)+"/") })
		if file, inside := owner.sibling(name); inside && !isFolder {
			if err := d.need(ctx, file); err != nil {
				return err
			}
		}
	}
	return nil
}

func isPlainName(pattern string) bool {
	return !strings.ContainsAny(pattern, "*?") && !strings.HasPrefix(pattern, "!") && !strings.HasSuffix(pattern, "/")
}

func plainNames(lists ...*manifest.Node) (names []string) {
	for _, list := range lists {
		for _, pattern := range list.Elements() {
			if isPlainName(pattern.Text()) {
				names = append(names, pattern.Text())
			}
		}
	}
	return names
}

var fileTags = []string{manifest.TagIncludeText, manifest.TagIncludeBytes, manifest.TagModulePath}

// embedded appends the paths that tags name under the nodes.
func embedded(names []string, nodes ...*manifest.Node) []string {
	for _, node := range nodes {
		if name, isText := node.Scalar.(string); isText && slices.Contains(fileTags, node.Tag) {
			names = append(names, name)
		}
		names = embedded(names, node.Items...)
		for _, field := range node.Fields {
			names = embedded(names, field.Value)
		}
	}
	return names
}
