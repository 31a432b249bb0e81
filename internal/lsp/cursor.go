package lsp

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/telo-operator/telo-operator/internal/objectfile"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// cursor is a place in a manifest, with what the compiler knows of it.
type cursor struct {
	origin origin
	// path leads to the field that holds the mark. Its first entry is the document.
	path []manifest.Field
	// site is that of the value with the mark, or of the map if the mark is in a key.
	site *kernel.Site
	// lacksModule is set if the file has no module that can be loaded, and the site is in a blank one.
	lacksModule bool
}

// draft is a file with the mark in it, and the manifest that is compiled for it, which may be the same.
type draft struct {
	origin      origin
	entry, file manifest.Source
	content     string
}

// draftAt returns nil for a place that is not in a manifest.
func (w *workspace) draftAt(open *buffer, offset int) *draft {
	entry := w.entryOf(open)
	if entry == "" {
		return nil
	}
	marked := open.text.content[:offset] + mark + open.text.content[offset:]
	source := w.source(entry, nil)
	if entry == open.path && holdsObjects(open.text.content) {
		return draftInObject(entry, patched(source, map[string]string{source.Path: newMender().salvageAll(marked)}))
	}
	file := manifest.Source{Bundle: source.Bundle, Path: w.source(open.path, nil).Path}
	for _, included := range includesOf(source) {
		if realPath(filepath.Join(rootOf(entry), included.Path)) == realPath(open.path) {
			file = included
		}
	}
	return &draft{origin: origin{path: entry}, entry: source, file: file, content: marked}
}

func draftInObject(path string, holder manifest.Source) *draft {
	for object := range objectfile.In(holder) {
		names := slices.Sorted(maps.Keys(object.Files))
		sourceOf := func(name string) manifest.Source { return manifest.Source{Bundle: object.Entry.Bundle, Path: name} }
		i := slices.IndexFunc(names, func(name string) bool { return strings.Contains(string(object.Files[name].Data), mark) })
		if i < 0 {
			continue
		}
		file := sourceOf(names[i])
		d := &draft{origin: origin{path: path, object: object}, entry: file, file: file, content: contentOf(file)}
		if file == object.Entry || headerOf(strings.Replace(d.content, mark, "", 1)) != nil {
			return d
		}
		for _, name := range names {
			if slices.Contains(includesOf(sourceOf(name)), file) {
				d.entry = sourceOf(name)
				return d
			}
		}
	}
	return nil
}

// blankApplication is compiled in place of a module that cannot be loaded, so that Telo's own kinds are known.
func blankApplication() manifest.Source {
	files := fstest.MapFS{manifest.DefaultFile: {Data: []byte("{kind: " + applicationKind + ", metadata: {name: App}}")}}
	return manifest.Source{Bundle: &manifest.Bundle{Files: files, Origin: builtinScheme + "blank"}, Path: manifest.DefaultFile}
}

// cursor mends the draft and compiles it. It returns nil if the mark is in no node, as in a comment.
func (d *draft) cursor(ctx context.Context, runtime *kernel.Runtime, fetcher manifest.Fetcher) *cursor {
	mender, documents := newMender(), splitDocuments(d.content)
	i := slices.IndexFunc(documents, func(document string) bool { return strings.Contains(document, mark) })
	before, own, after := strings.Join(documents[:i], ""), mender.finish(documents[i]), strings.Join(documents[i+1:], "")
	node, _ := parse(d.file.String(), blank(before)+own)
	c := &cursor{origin: d.origin, path: pathToMark(node)}
	if c.path == nil {
		return nil
	}
	asked := c.path
	if c.inKey() {
		asked = asked[:len(asked)-1]
	}
	contents := map[string]string{}
	loads := func(content string) bool {
		contents[d.file.Path] = content
		c.site = runtime.SiteAt(ctx, patched(d.entry, contents), fetcher, asked)
		return c.site != nil
	}
	// Each attempt gives up more of what is written. A file that is included fails without a sign, so it is
	// salvaged at once.
	if d.file == d.entry && loads(before+own+after) {
		return c
	}
	before, after = mender.salvageAll(before), mender.salvageAll(after)
	if d.file != d.entry {
		contents[d.entry.Path] = mender.salvageAll(contentOf(d.entry))
	}
	if !loads(before+own+after) && !loads(before+blank(own)+after) {
		c.site, c.lacksModule = runtime.SiteAt(ctx, blankApplication(), nil, asked), true
	}
	return c
}

// field returns the one that holds the mark.
func (c *cursor) field() manifest.Field { return c.path[len(c.path)-1] }

func (c *cursor) inKey() bool { return strings.Contains(c.field().Key, mark) }

// holder returns the map or the list that holds the field, or nil for a document that is a scalar.
func (c *cursor) holder() *manifest.Node {
	if len(c.path) < 2 {
		return nil
	}
	return c.path[len(c.path)-2].Value
}

// isAt reports whether the site is at a path in a resource of one of the kinds. A "*" stands for any key.
func (c *cursor) isAt(path string, kinds ...string) bool {
	resource := c.site.Resource
	if resource == nil || !slices.Contains(kinds, cmp.Or(resource.KindName, resource.Node.Get("kind").Text())) {
		return false
	}
	return slices.EqualFunc(strings.Split(path, "/"), c.site.Path, func(wanted, key string) bool { return wanted == "*" || wanted == key })
}
