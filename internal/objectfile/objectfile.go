// Package objectfile reads the TeloApplications in a YAML file without a cluster, and keeps track of where
// their manifests stand in that file.
package objectfile

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// Kind and APIVersion are those of the objects.
const (
	Kind       = "TeloApplication"
	APIVersion = "telo.run/v1alpha1"
)

// Object is a TeloApplication in a file.
type Object struct {
	Spec *manifest.Node
	// Entry is the manifest among Files.
	Entry manifest.Source
	Files fstest.MapFS
	// Incomplete is set if the error that comes with the object says only that some of its files are elsewhere.
	Incomplete bool

	name string
	// blocks tells where files stand in the object's file, by the names that positions use.
	blocks map[string]block

	// lines and neighbours are those of the object's file.
	lines      []string
	neighbours []*manifest.Node
}

// block is where one file's text is written. Its lines can be found there only if it is literal.
type block struct {
	at      fault.Position
	literal bool
	indent  int
}

// In iterates over the TeloApplications of a file, which may hold other objects too. A file
// that cannot be parsed has none, and the compiler says why.
func In(file manifest.Source) iter.Seq2[*Object, error] {
	return func(yield func(*Object, error) bool) {
		data, _ := file.Read(manifest.MaxBytes)
		documents, _ := new(manifest.Parser).Parse(file.String(), data)
		for _, document := range documents {
			if document.Get("kind").Text() == "List" {
				documents = append(documents, document.Get("items").Elements()...)
			}
		}
		lines := file.Lines()
		for _, document := range documents {
			if document.Get("kind").Text() != Kind {
				continue
			}
			o := &Object{
				name: nameOf(document), Spec: document.Get("spec"),
				Files: fstest.MapFS{}, blocks: map[string]block{}, lines: lines, neighbours: documents,
			}
			if !yield(o, o.read(document)) {
				return
			}
		}
	}
}

func nameOf(document *manifest.Node) string { return document.Get("metadata").Get("name").Text() }

func failAt(at fault.Position, format string, args ...any) error {
	return fault.Locate(fmt.Errorf(format, args...), "", at)
}

func (o *Object) read(document *manifest.Node) error {
	if document.Get("apiVersion").Text() != APIVersion {
		return failAt(document.Locate("apiVersion"), "the apiVersion of a %s is %s", Kind, APIVersion)
	}
	if ref := o.Spec.Get("sourceRef"); ref != nil {
		o.Incomplete = true
		return failAt(ref.At, "the files of '%s' are in the %s '%s'; name their folder instead", o.name, ref.Get("kind").Text(), ref.Get("name").Text())
	}
	entry := cmp.Or(o.Spec.Get("manifestPath").Text(), manifest.DefaultFile)
	o.Entry = manifest.Source{Bundle: &manifest.Bundle{Files: o.Files, WorkDir: path.Dir(entry)}, Path: entry}
	if text := o.Spec.Get("manifest"); text != nil && text.Scalar != "" {
		if err := o.add(entry, text, false); err != nil {
			return err
		}
	}
	if err := o.addAll(".", o.Spec.Get("files"), o.Spec.Get("binaryFiles")); err != nil {
		return err
	}
	for _, from := range o.Spec.Get("filesFrom").Elements() {
		name := from.Get("configMapRef").Get("name").Text()
		found := slices.IndexFunc(o.neighbours, func(other *manifest.Node) bool {
			return other.Get("kind").Text() == "ConfigMap" && nameOf(other) == name
		})
		if found < 0 && from.Get("configMapRef").Get("optional").Value() != true {
			o.Incomplete = true
			return failAt(from.At, "the ConfigMap '%s' must be in the same file for its files to be read, as it is in the output of `kubectl kustomize`", name)
		} else if found >= 0 {
			configMap := o.neighbours[found]
			if err := o.addAll(from.Get("path").Text(), configMap.Get("data"), configMap.Get("binaryData")); err != nil {
				return err
			}
		}
	}
	if o.Files[entry] == nil {
		o.Incomplete = true
		return failAt(document.Locate("spec"), "the %s '%s' has no spec.manifest, and no %s among its files", Kind, o.name, entry)
	}
	return nil
}

func (o *Object) addAll(folder string, texts, binaries *manifest.Node) error {
	for i, field := range slices.Concat(texts.Entries(), binaries.Entries()) {
		if path.IsAbs(field.Key) {
			return failAt(field.At, "the path '%s' must be relative", field.Key)
		}
		if err := o.add(path.Join(folder, field.Key), field.Value, i >= len(texts.Entries())); err != nil {
			return err
		}
	}
	return nil
}

func (o *Object) add(name string, content *manifest.Node, binary bool) error {
	text, isText := content.Scalar.(string)
	switch {
	case !fs.ValidPath(name):
		return failAt(content.At, "the path '%s' leaves the application's files", name)
	case o.Files[name] != nil:
		return failAt(content.At, "%s is given twice", name)
	case !isText:
		return failAt(content.At, "%s must be given as text; start it with |", name)
	}
	data, written := []byte(text), o.blockOf(content, text)
	if binary {
		var err error
		if data, err = base64.StdEncoding.DecodeString(text); err != nil {
			return failAt(content.At, "%s is not in base64: %w", name, err)
		}
		written.literal = false
	}
	o.Files[name] = &fstest.MapFile{Data: data}
	o.blocks[manifest.Source{Bundle: o.Entry.Bundle, Path: name}.String()] = written
	return nil
}

// blockOf finds out whether the lines of text follow their node one for one, as after a `|`.
func (o *Object) blockOf(content *manifest.Node, text string) block {
	found := block{at: content.At, literal: true}
	row := content.At.Line
	for line := range strings.SplitSeq(text, "\n") {
		if line != "" {
			if row >= len(o.lines) || !strings.HasSuffix(o.lines[row], line) {
				return block{at: content.At}
			}
			found.indent = len(o.lines[row]) - len(line)
		}
		row++
	}
	return found
}

// Place turns a position in one of the object's files into one in the file that holds the object. If
// it cannot, it names both files.
func (o *Object) Place(at fault.Position) fault.Position {
	switch written, known := o.blocks[at.File]; {
	case !known:
		return at
	case at.Line == 0:
		return written.at
	case written.literal:
		return fault.Position{File: written.at.File, Line: written.at.Line + at.Line, Column: written.indent + max(at.Column, 1)}
	default:
		at.File = written.at.File + "#" + at.File
		return at
	}
}
