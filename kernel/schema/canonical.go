package schema

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// reference is a $ref to another document. One under an unknown keyword is optional: it may be mere data,
// so it is no error if it does not resolve.
type reference struct {
	uri      string
	optional bool
}

// place is what a subschema inherits from those around it.
type place struct {
	base    *url.URL
	dialect dialect
	// loose is set under an unknown keyword, whose value is a schema only if a $ref points into it.
	loose bool
	depth int
	// pathBytes is the length of the path to here, which the library spells out for each subschema.
	pathBytes int
}

func (p place) under(name string) place {
	p.depth++
	p.pathBytes += len(name)
	return p
}

// canonicalizer rewrites a schema into its canonical form, so that schemas which differ only in the order
// of keywords or in annotations have the same key (V4). On the way it collects references and enforces the
// limits on size.
type canonicalizer struct {
	sizeLimits
	numeric bool
	features

	ids        map[string]bool
	references []reference
}

// document returns the canonical form of a whole schema, and its references to other documents.
func (c *canonicalizer) document(uri string, document any) (any, []reference, error) {
	base, err := url.Parse(uri)
	if err != nil {
		return nil, nil, fmt.Errorf("invalid schema: %w", err)
	}
	c.ids, c.references = map[string]bool{uri: true}, nil
	canonical := c.schema(document, place{base: base})
	outside := slices.DeleteFunc(c.references, func(r reference) bool { return c.ids[r.uri] || isMetaschema(r.uri) })
	return canonical, outside, c.err
}

// schema rewrites a subschema or a list of them.
func (c *canonicalizer) schema(v any, at place) any {
	if items, isList := v.([]any); isList {
		return c.list(items, at, c.schema)
	}
	if keywords, isMap := v.(*value.Map); isMap && c.admit(v, at) {
		return c.keywords(keywords, at)
	}
	return c.data(v, at)
}

// keywords rewrites one schema object, with its keywords sorted. The names under `properties` keep their
// order, which decides that of defaults and of responses.
func (c *canonicalizer) keywords(given *value.Map, at place) *value.Map {
	at.dialect = dialectOf(given, at.dialect)
	given = at.dialect.rewrite(given)
	at = c.identify(given, at)
	c.numeric = c.numeric || namesNumbers(given)
	c.note(given.Text(valueTypeKeyword))

	canonical := value.NewMap(given.Len())
	for _, keyword := range slices.Sorted(slices.Values(given.Keys())) {
		member, inner := given.At(keyword), at.under(keyword)
		switch AsSchema.Under(keyword) {
		case AsData:
			member = c.data(member, inner)
		case AsNames:
			member = c.members(member, inner, c.schema)
		case AsSchema:
			inner.loose = inner.loose || roleOf(keyword) == unknownRole
			member = c.schema(member, inner)
		}
		canonical.Set(keyword, member)
	}
	return canonical
}

// identify notes the address that a subschema takes and those that it refers to.
func (c *canonicalizer) identify(keywords *value.Map, at place) place {
	if id := keywords.Text(at.dialect.idKeyword()); id != "" {
		at.base = join(at.base, id)
		if !at.loose {
			c.ids[at.base.String()] = true
		}
	}
	c.bytes += len(at.base.Host) + len(at.base.Path) + len(at.base.Opaque) + len(at.base.RawQuery)
	for _, keyword := range [...]string{"$schema", "$ref", "$dynamicRef"} {
		if target := keywords.Text(keyword); target != "" && target[0] != '#' {
			c.references = append(c.references, reference{join(at.base, target).String(), at.loose})
		}
	}
	return at
}

// join resolves a reference as the library does, and drops its fragment. The library reports a malformed one.
func join(base *url.URL, target string) *url.URL {
	target, _, _ = strings.Cut(target, "#")
	parsed, err := url.Parse(target)
	if err != nil || target == "" {
		return base
	}
	joined := base.ResolveReference(parsed)
	if !parsed.IsAbs() && base.Opaque != "" {
		joined.Opaque = base.Opaque
	}
	return joined
}

// data copies a value in which no key is a keyword, with each expression as its source.
func (c *canonicalizer) data(v any, at place) any {
	if c.err != nil {
		return nil
	}
	switch v := v.(type) {
	case nil, bool, float64, int64, uint64, string, []byte, time.Time, time.Duration:
		c.admit(v, at)
	case []any:
		return c.list(v, at, c.data)
	case *value.Map:
		return c.members(v, at, c.data)
	case *value.URL:
		return c.data(v.String(), at)
	case expression:
		return c.data(v.String(), at)
	default:
		c.err = fmt.Errorf("invalid schema: it holds a value of type %s", value.TypeName(v))
		return nil
	}
	return v
}

type expression interface {
	value.Pending
	fmt.Stringer
}

func (c *canonicalizer) list(items []any, at place, rewrite func(any, place) any) any {
	if !c.admit(nil, at) {
		return nil
	}
	rewritten := make([]any, len(items))
	for i, item := range items {
		rewritten[i] = rewrite(item, at.under("0"))
	}
	return rewritten
}

func (c *canonicalizer) members(v any, at place, rewrite func(any, place) any) any {
	members, isMap := v.(*value.Map)
	if !isMap || !c.admit(v, at) {
		return c.data(v, at)
	}
	rewritten := make([]any, members.Len())
	for i, name := range members.Keys() {
		rewritten[i] = rewrite(members.Values()[i], at.under(name))
	}
	return members.Refill(rewritten)
}
