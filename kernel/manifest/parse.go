package manifest

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// ParseFailed is the code of YAML that cannot be read.
const ParseFailed = "MANIFEST_PARSE_FAILED"

// Limits on all the manifests of one application.
const (
	MaxBytes = 16 << 20
	MaxNodes = 1_000_000
)

// Parser reads the files of one application, and counts them against the limits together.
type Parser struct {
	// Data is set for YAML that is no manifest, in which a tag on a map or a list means nothing. It may be
	// a secret, so its errors give a position and quote none of it.
	Data bool

	bytes, nodes int
	expands      bool
}

// Nodes counts the nodes that have been read.
func (p *Parser) Nodes() int { return p.nodes }

// Expands reports whether any file so far has an !if, a !switch or a !for-each. If none has, the compiler
// skips their expansion.
func (p *Parser) Expands() bool { return p.expands }

// Parse returns the documents of a file, without the empty ones. Its error is a *fault.Error.
func (p *Parser) Parse(file string, data []byte) ([]*Node, error) {
	p.bytes += len(data)
	if p.bytes > MaxBytes {
		return nil, fault.Locate(fault.Limit("YAML may take %d MiB", MaxBytes>>20), "", fault.Position{File: file})
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, p.syntaxError(file, data, err)
	}
	reader := fileReader{Parser: p, file: file, anchors: map[*yaml.Node]anchored{}}
	decoder := yaml.NewDecoder(bytes.NewReader(respell(text)))
	var documents []*Node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, p.syntaxError(file, data, err)
		}
		for _, content := range document.Content {
			root, err := reader.node(content, 0)
			if err != nil {
				return nil, err
			}
			if root.Shape != Scalar || root.Scalar != nil {
				documents = append(documents, root)
			}
		}
	}
}

// quotedByLibrary matches the parts of the library's messages that come from the text.
var quotedByLibrary = lazy.Regexp(`(?s)(anchor|character|node for) ['"].*['"]| \(value: \d+\)`)

func (p *Parser) syntaxError(file string, data []byte, err error) error {
	failure := &fault.Error{Code: ParseFailed, Message: err.Error(), At: fault.Position{File: file}}
	if syntax, found := errors.AsType[*yaml.LoadError](err); found {
		failure.Message = strings.TrimSpace(syntax.Message + " " + syntax.ContextMsg)
		failure.At.Line, failure.At.Column = syntax.Mark.Line, syntax.Mark.Column
		nameUsualCause(failure, lines(data))
	}
	if p.Data {
		failure.Message = quotedByLibrary().ReplaceAllString(failure.Message, "$1")
	}
	return failure
}

// nameUsualCause replaces the parser's message where the line shows a slip of typing or pasting. The
// parser may notice one only on the next line.
func nameUsualCause(failure *fault.Error, all []string) {
	for line := min(failure.At.Line, len(all)); line >= max(failure.At.Line-1, 1); line-- {
		switch text := strings.TrimLeft(all[line-1], " "); {
		case strings.HasPrefix(text, "\t"):
			failure.Message = "a line is indented with a tab; YAML allows only spaces"
		case strings.HasPrefix(text, "```"):
			failure.Message = "``` belongs to Markdown; delete this line"
		case strings.HasPrefix(text, "\u00a0") || strings.Contains(text, ":\u00a0"):
			failure.Message = "a no-break space (U+00A0) stands where YAML needs an ordinary one"
		default:
			continue
		}
		failure.At.Line = line
		return
	}
}

type fileReader struct {
	*Parser
	file    string
	anchors map[*yaml.Node]anchored
	// deepest is the greatest depth reached since the enclosing anchor began.
	deepest int
}

// anchored is a finished node that has an anchor. Each alias of it counts size nodes against the limit, and
// adds height levels to its own depth.
type anchored struct {
	node         *Node
	size, height int
}

func (r *fileReader) position(source *yaml.Node) fault.Position {
	return fault.Position{File: r.file, Line: source.Line, Column: source.Column}
}

func (r *fileReader) fail(source *yaml.Node, format string, args ...any) error {
	return fault.Locate(fault.New(ParseFailed, format, args...), "", r.position(source))
}

// quote returns a part of the text for a message, after a space, or nothing if the text is data.
func (r *fileReader) quote(part string) string {
	if r.Data {
		return ""
	}
	return " '" + part + "'"
}

func (r *fileReader) count(source *yaml.Node, nodes, depth int) error {
	r.nodes += nodes
	r.deepest = max(r.deepest, depth)
	switch {
	case r.nodes > MaxNodes:
		return fault.Locate(fault.Limit("YAML may hold %d nodes, aliases included", MaxNodes), "", r.position(source))
	case depth > value.MaxDepth:
		return fault.Locate(fault.Limit("YAML may nest %d levels deep", value.MaxDepth), "", r.position(source))
	}
	return nil
}

func (r *fileReader) node(source *yaml.Node, depth int) (*Node, error) {
	if source.Kind == yaml.AliasNode {
		target, finished := r.anchors[source.Alias]
		if !finished {
			return nil, r.fail(source, "the alias%s stands inside its own anchor", r.quote(source.Value))
		}
		return target.node, r.count(source, target.size, depth+target.height)
	}
	before, deepest := r.nodes, r.deepest
	r.deepest = 0
	if err := r.count(source, 1, depth); err != nil {
		return nil, err
	}
	node, err := r.content(source, depth)
	if source.Anchor != "" {
		r.anchors[source] = anchored{node: node, size: r.nodes - before, height: r.deepest - depth}
	}
	r.deepest = max(r.deepest, deepest)
	return node, err
}

func (r *fileReader) content(source *yaml.Node, depth int) (*Node, error) {
	node := &Node{At: r.position(source)}
	if source.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(source.Tag, "!!") {
		node.Tag = source.Tag
		r.expands = r.expands || node.Expands()
		switch {
		case source.Kind == yaml.ScalarNode:
			node.Scalar = unmask(source)
			return node, nil
		case r.Data:
			node.Tag = ""
		case !node.Expands():
			return nil, r.fail(source, "the tag %s takes text; put the value in quotes", source.Tag)
		}
	}
	switch source.Kind {
	case yaml.MappingNode:
		node.Shape = Map
		return node, r.fields(node, source, depth)
	case yaml.SequenceNode:
		node.Shape, node.Items = List, make([]*Node, len(source.Content))
		for i, content := range source.Content {
			var err error
			node.Items[i], err = r.node(content, depth+1)
			if err != nil {
				return nil, err
			}
		}
	default:
		node.Scalar = scalar(source)
		_, isText := node.Scalar.(string)
		node.LeadingZero = !isText && leadingZero().MatchString(source.Value)
	}
	return node, nil
}

// fields reads a mapping. Written keys win over merged ones, and an earlier merge over a later one.
func (r *fileReader) fields(node *Node, source *yaml.Node, depth int) error {
	node.Fields = slices.Grow(node.Fields, len(source.Content)/2)
	index := make(map[string]int, len(source.Content)/2)
	writtenAt := make(map[string]int, len(source.Content)/2)
	add := func(field Field, replace bool) {
		if i, known := index[field.Key]; !known {
			index[field.Key] = len(node.Fields)
			node.Fields = append(node.Fields, field)
		} else if replace {
			node.Fields[i] = field
		}
	}
	for i := 0; i < len(source.Content); i += 2 {
		keySource := source.Content[i]
		key, err := r.key(keySource, depth)
		if err != nil {
			return err
		}
		member, err := r.node(source.Content[i+1], depth+1)
		if err != nil {
			return err
		}
		if key == "<<" && keySource.Style == 0 {
			if err := r.merge(keySource, member, add); err != nil {
				return err
			}
			continue
		}
		if line, repeated := writtenAt[key]; repeated {
			return r.fail(keySource, "duplicate key%s: it is already set on line %d", r.quote(key), line)
		}
		writtenAt[key] = keySource.Line
		add(Field{Key: key, At: r.position(keySource), Value: member}, true)
	}
	return nil
}

func (r *fileReader) key(source *yaml.Node, depth int) (string, error) {
	key, err := r.node(source, depth+1)
	if err != nil {
		return "", err
	}
	if key.Shape != Scalar {
		return "", r.fail(source, "a key must be a scalar; a value that starts with { or [ needs quotes")
	}
	return value.Text(key.Scalar)
}

func (r *fileReader) merge(key *yaml.Node, merged *Node, add func(Field, bool)) error {
	sources := merged.Items
	if merged.Shape != List {
		sources = []*Node{merged}
	}
	for _, source := range sources {
		if source.Shape != Map || source.Expands() || merged.Expands() {
			return r.fail(key, "<< merges a map or a list of maps")
		}
		for _, field := range source.Fields {
			add(field, false)
		}
	}
	return nil
}
