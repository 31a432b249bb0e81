package schema

import (
	"net/url"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Limits on a schema together with those it refers to. The library cannot be interrupted, and takes
// quadratic time in the first two.
const (
	// maxSubschemas counts every map and boolean, since a $ref can make a subschema of any.
	maxSubschemas = 10_000
	// maxStraySteps bounds the total length of the paths to subschemas in places where the library expects none.
	maxStraySteps   = 1000
	maxSchemaValues = 1_000_000
	maxSchemaBytes  = 32 << 20
)

// sizeLimits counts what a schema holds. Once err is set, it admits nothing more.
type sizeLimits struct {
	subschemas, values, bytes, straySteps int
	strays                                map[string]bool
	err                                   error
}

// admit counts one value, without its members, and reports whether the schema is still within its limits.
func (s *sizeLimits) admit(v any, at place) bool {
	s.values++
	switch v := v.(type) {
	case string:
		s.bytes += len(v)
	case []byte:
		s.bytes += len(v)
	case bool:
		s.subschemas++
		s.bytes += at.pathBytes
	case *value.Map:
		s.subschemas++
		s.bytes += at.pathBytes
		s.countMap(v, at)
	}
	switch {
	case s.err != nil:
	case at.depth > value.MaxDepth:
		s.err = fault.Limit("a schema may nest %d levels deep", value.MaxDepth)
	case s.subschemas > maxSubschemas:
		s.err = fault.Limit("a schema, with those it refers to, may hold %d maps and booleans", maxSubschemas)
	case s.values > maxSchemaValues || s.bytes > maxSchemaBytes:
		s.err = fault.Limit("a schema, with those it refers to, may hold %d values and %d MiB", maxSchemaValues, maxSchemaBytes>>20)
	case s.straySteps > maxStraySteps:
		s.err = fault.Limit("paths to subschemas under unknown keywords or prefixItems may have %d steps in all; "+
			"move them to $defs or items", maxStraySteps)
	}
	return s.err == nil
}

func (s *sizeLimits) countMap(members *value.Map, at place) {
	for _, name := range members.Keys() {
		s.bytes += len(name)
	}
	if dialectOf(members, at.dialect) == teloDialect {
		s.straySteps += len(members.List("prefixItems")) * (at.depth + 1)
	}
	for _, keyword := range [...]string{"$ref", "$dynamicRef", "$recursiveRef"} {
		target := members.Text(keyword)
		if steps := straySteps(target); steps > 0 && !s.strays[target] {
			if s.strays == nil {
				s.strays = map[string]bool{}
			}
			s.strays[target] = true
			s.straySteps += steps
		}
	}
}

// straySteps returns the number of steps in a reference's pointer if it leads through a keyword that holds
// no subschemas, and otherwise zero. The library is slow to resolve such a pointer.
func straySteps(target string) int {
	_, fragment, _ := strings.Cut(target, "#")
	pointer, _ := url.PathUnescape(fragment)
	if !strings.HasPrefix(pointer, "/") {
		return 0
	}
	isName, previous := false, ""
	for token := range strings.SplitSeq(pointer[1:], "/") {
		switch role := roleOf(token); {
		case isName:
			isName = false
		case role == holdsNames:
			isName = true
		case role != holdsSchemas && !isPosition(previous, token):
			return strings.Count(pointer, "/")
		}
		previous = token
	}
	return 0
}

func isPosition(keyword, token string) bool {
	return (strings.HasSuffix(keyword, "Of") || keyword == "items" || keyword == "prefixItems") && strings.Trim(token, "0123456789") == ""
}
