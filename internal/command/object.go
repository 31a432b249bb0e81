package command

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

const (
	objectKind       = "TeloApplication"
	objectAPIVersion = "telo.run/v1alpha1"
)

// object is a TeloApplication in a file.
type object struct {
	name  string
	spec  *manifest.Node
	entry manifest.Source
	files fstest.MapFS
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

// objectsIn iterates over the TeloApplications of a file, which may hold other objects too. A file
// that cannot be parsed has none, and the compiler says why.
func objectsIn(file manifest.Source) iter.Seq2[*object, error] {
	return func(yield func(*object, error) bool) {
		data, _ := file.Read(manifest.MaxBytes)
		documents, _ := new(manifest.Parser).Parse(file.String(), data)
		for _, document := range documents {
			if document.Get("kind").Text() == "List" {
				documents = append(documents, document.Get("items").Elements()...)
			}
		}
		lines := file.Lines()
		for _, document := range documents {
			if document.Get("kind").Text() != objectKind {
				continue
			}
			o := &object{
				name: nameOf(document), spec: document.Get("spec"),
				files: fstest.MapFS{}, blocks: map[string]block{}, lines: lines, neighbours: documents,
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

func (o *object) read(document *manifest.Node) error {
	if document.Get("apiVersion").Text() != objectAPIVersion {
		return failAt(document.Locate("apiVersion"), "the apiVersion of a %s is %s", objectKind, objectAPIVersion)
	}
	if ref := o.spec.Get("sourceRef"); ref != nil {
		return failAt(ref.At, "the files of '%s' are in the %s '%s'; name their folder instead", o.name, ref.Get("kind").Text(), ref.Get("name").Text())
	}
	entry := cmp.Or(o.spec.Get("manifestPath").Text(), manifest.DefaultFile)
	o.entry = manifest.Source{Bundle: &manifest.Bundle{Files: o.files, WorkDir: path.Dir(entry)}, Path: entry}
	if text := o.spec.Get("manifest"); text != nil && text.Scalar != "" {
		if err := o.add(entry, text, false); err != nil {
			return err
		}
	}
	if err := o.addAll(".", o.spec.Get("files"), o.spec.Get("binaryFiles")); err != nil {
		return err
	}
	for _, from := range o.spec.Get("filesFrom").Elements() {
		name := from.Get("configMapRef").Get("name").Text()
		found := slices.IndexFunc(o.neighbours, func(other *manifest.Node) bool {
			return other.Get("kind").Text() == "ConfigMap" && nameOf(other) == name
		})
		if found < 0 && from.Get("configMapRef").Get("optional").Value() != true {
			return failAt(from.At, "the ConfigMap '%s' must be in the same file for its files to be read", name)
		} else if found >= 0 {
			configMap := o.neighbours[found]
			if err := o.addAll(from.Get("path").Text(), configMap.Get("data"), configMap.Get("binaryData")); err != nil {
				return err
			}
		}
	}
	if o.files[entry] == nil {
		return failAt(document.Locate("spec"), "the %s '%s' has no spec.manifest, and no %s among its files", objectKind, o.name, entry)
	}
	return nil
}

func (o *object) addAll(folder string, texts, binaries *manifest.Node) error {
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

func (o *object) add(name string, content *manifest.Node, binary bool) error {
	text, isText := content.Scalar.(string)
	switch {
	case !fs.ValidPath(name):
		return failAt(content.At, "the path '%s' leaves the application's files", name)
	case o.files[name] != nil:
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
	o.files[name] = &fstest.MapFile{Data: data}
	o.blocks[manifest.Source{Bundle: o.entry.Bundle, Path: name}.String()] = written
	return nil
}

// blockOf finds out whether the lines of text follow their node one for one, as after a `|`.
func (o *object) blockOf(content *manifest.Node, text string) block {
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

// place turns a position in one of the object's files into one in the file that holds the object. If
// it cannot, it names both files.
func (o *object) place(at fault.Position) fault.Position {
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
