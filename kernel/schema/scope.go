package schema

import (
	"maps"
	"net/url"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// recursiveAnchor is the name under which $recursiveAnchor counts as a dynamic anchor.
const recursiveAnchor = ""

// maxAnchors bounds the size of a scope, of which there may be as many as there are nodes.
const maxAnchors = 64

// scope holds the outermost dynamic anchor of each name on the way to a subschema. The target of a
// $dynamicRef depends on that way. So a subschema is lowered once for each scope that reaches it, which
// turns every dynamic reference into an ordinary one, and a check needs no scope.
type scope struct {
	anchors map[string]*jsonschema.Schema
	inner   map[string]*scope
}

// enter returns the scope inside a resource, which is s unless the resource brings a new name.
func (s *scope) enter(resource string, anchors map[string]*jsonschema.Schema) *scope {
	if len(anchors) == 0 {
		return s
	}
	if s.inner == nil {
		s.inner = map[string]*scope{}
	}
	if s.inner[resource] == nil {
		merged := maps.Clone(anchors)
		maps.Copy(merged, s.anchors)
		s.inner[resource] = s
		if len(merged) > len(s.anchors) {
			s.inner[resource] = &scope{anchors: merged}
		}
	}
	return s.inner[resource]
}

// dynamicTarget returns where the subschema's $dynamicRef or $recursiveRef leads, or nil.
func (s subschema) dynamicTarget() *jsonschema.Schema {
	target, name := s.RecursiveRef, recursiveAnchor
	dynamic := target != nil && target.RecursiveAnchor
	if s.DynamicRef != nil {
		target, name = s.DynamicRef.Ref, s.DynamicRef.Anchor
		dynamic = name != "" && target.DynamicAnchor == name
	}
	if outermost := s.scope.anchors[name]; dynamic && outermost != nil {
		return outermost
	}
	return target
}

// locate returns the source at one of the library's locations, and the location of the resource around it.
func (l *lowerer) locate(location string) (source *value.Map, resource string) {
	uri, pointer, _ := strings.Cut(location, "#")
	current, end := l.documents[uri], len(uri)+1
	source, _ = current.(*value.Map)
	resource = location[:end]
	if pointer == "" {
		return source, resource
	}
	for token := range strings.SplitSeq(pointer[1:], "/") {
		end += 1 + len(token)
		key, _ := url.PathUnescape(token)
		current = AtPointer(current, PointerKeys("/"+key)...)
		source, _ = current.(*value.Map)
		if source.Text("$id") != "" {
			resource = location[:end]
		}
	}
	return source, resource
}

// anchorsOf returns the dynamic anchors of a resource, which the library keeps to itself.
func (l *lowerer) anchorsOf(resource string) map[string]*jsonschema.Schema {
	anchors, known := l.anchors[resource]
	if known {
		return anchors
	}
	anchors = map[string]*jsonschema.Schema{}
	l.anchors[resource] = anchors
	root := l.resolve(resource)
	if root == nil {
		return nil
	}
	if root.RecursiveAnchor {
		anchors[recursiveAnchor] = root
	}
	if root.DynamicAnchor != "" {
		anchors[root.DynamicAnchor] = root
	}
	if root.DraftVersion >= 2020 {
		source, _ := l.locate(resource)
		l.findAnchors(source, resource, anchors)
	}
	return anchors
}

func (l *lowerer) findAnchors(source *value.Map, location string, anchors map[string]*jsonschema.Schema) {
	if name := source.Text("$dynamicAnchor"); name != "" {
		anchors[name] = l.resolve(location)
	}
	descend := func(member any, path string) {
		if inner, isMap := member.(*value.Map); isMap && !inner.Has("$id") {
			l.findAnchors(inner, location+"/"+path, anchors)
		}
	}
	for keyword, member := range source.All() {
		switch roleOf(keyword) {
		case holdsSchemas:
			descend(member, keyword)
			for i, item := range source.List(keyword) {
				descend(item, keyword+"/"+strconv.Itoa(i))
			}
		case holdsNames:
			for name, item := range source.Map(keyword).All() {
				descend(item, keyword+"/"+url.PathEscape(escapeToken(name)))
			}
		case holdsData, unknownRole:
		}
	}
}
