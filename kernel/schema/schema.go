package schema

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
)

// version is part of every key and entry. Raise it when either changes its form or its meaning.
const version = 5

// localBase is the address of the schema given to New, so that a bare name in a $ref resolves.
const localBase = "telo-schema:///"

// Resolver returns the schema that a $ref names. The uri has no fragment.
type Resolver func(uri string) (document any, ok bool)

// Schema is a schema with all that it refers to. It is immutable and safe for concurrent use.
type Schema struct {
	given any
	key   string
	// documents holds the canonical form of this schema, under localBase, and of those it refers to.
	documents map[string]any
	// numeric is set if a type that Normalize converts to is named anywhere.
	numeric bool
	features

	// adopted is a validator that a Cache has handed out for this schema. Methods such as Accept use it,
	// and fall back on own, which compiles one, only if there is none.
	adopted atomic.Pointer[Validator]
	own     func() (*Validator, error)
}

// New reads a schema, which is a *value.Map or a bool. It fails if a $ref names a schema that
// resolve, which may be nil, does not know. Other mistakes show when the schema is compiled.
func New(document any, resolve Resolver) (*Schema, error) {
	s := &Schema{given: document, documents: map[string]any{}}
	s.own = sync.OnceValues(s.compile)
	var digest coder
	var c canonicalizer
	for queue := []reference{{uri: localBase}}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if _, known := s.documents[next.uri]; known {
			continue
		}
		if next.uri != localBase {
			name, found := strings.TrimPrefix(next.uri, localBase), false
			if resolve != nil {
				document, found = resolve(name)
			}
			if !found && next.optional {
				continue
			}
			if !found {
				return nil, fmt.Errorf("invalid schema: cannot resolve the reference to '%s'", name)
			}
		}
		canonical, references, err := c.document(next.uri, document)
		if err != nil {
			return nil, err
		}
		s.documents[next.uri] = canonical
		digest.text(&next.uri)
		digest.value(&canonical)
		queue = append(queue, references...)
	}
	sum := sha256.Sum256(append(digest.data, version))
	s.key, s.numeric, s.features = hex.EncodeToString(sum[:]), c.numeric, c.features
	return s, nil
}

// Key is 64 hexadecimal digits. Schemas with the same key have the same validator.
func (s *Schema) Key() string { return s.key }

// Document returns the schema as it was given.
func (s *Schema) Document() any { return s.given }

func (s *Schema) validator() (*Validator, error) {
	if adopted := s.adopted.Load(); adopted != nil {
		return adopted, nil
	}
	return s.own()
}
