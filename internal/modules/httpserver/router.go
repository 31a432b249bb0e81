package httpserver

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/re2"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// route is what a method and a path lead to.
type route struct {
	// serve returns an error only if it has not finished the response.
	serve func(context.Context, *exchange) error
	// intake is nil if the route takes no body.
	intake *intake
	// access is nil if everybody may call.
	access *access
	// guard is nil unless the route's mount has one.
	guard *guard
	// mount names the mount that added the route.
	mount string
	// yields is set for a route that the author did not write. It gives way to one that they did.
	yields bool

	pattern string
	params  []string
}

// router holds a tree of segments for each method. Unlike http.ServeMux, it never cleans or redirects
// a path, and allows routes to overlap: the one that is more specific at the first difference wins.
type router map[string]*branch

type branch struct {
	segment    segment
	expression *re2.Pattern
	route      *route

	literals map[string]*branch
	// others are in order of precedence.
	others []*branch
}

func (r router) add(method, path string, added route) error {
	added.pattern = colonForm(path)
	patterns, err := parsePatterns(path)
	for _, p := range patterns {
		if err == nil {
			err = r.insert(method, p, added)
		}
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", method, path, err)
	}
	return nil
}

func (r router) insert(method string, p pattern, added route) (err error) {
	if r[method] == nil {
		r[method] = &branch{}
	}
	b := r[method]
	for _, next := range p.segments {
		if b, err = b.child(next); err != nil {
			return err
		}
	}
	switch {
	case b.route == nil || b.route.yields && !added.yields:
		added.params = p.params
		b.route = &added
	case !added.yields:
		return fault.New("ERR_HTTP_ROUTE_DUPLICATE", "this route is already declared by '%s'", b.route.mount)
	}
	return nil
}

func (b *branch) child(next segment) (_ *branch, err error) {
	if next.kind == literalSegment {
		if b.literals == nil {
			b.literals = map[string]*branch{}
		}
		if b.literals[next.text] == nil {
			b.literals[next.text] = &branch{}
		}
		return b.literals[next.text], nil
	}
	for _, other := range b.others {
		if other.segment.kind == next.kind && other.segment.text == next.text {
			return other, nil
		}
	}
	added := &branch{segment: next}
	if next.kind == mixedSegment {
		if added.expression, err = re2.Parse(next.text); err != nil {
			return nil, err
		}
	}
	b.others = append(b.others, added)
	slices.SortStableFunc(b.others, func(a, b *branch) int {
		return cmp.Or(cmp.Compare(a.segment.kind, b.segment.kind), len(b.segment.text)-len(a.segment.text))
	})
	return added, nil
}

// find returns the route for a path that is still escaped, and the values of its parameters.
func (r router) find(method, path string) (*route, []string) {
	if root := r[method]; root != nil {
		if found, params := root.find(path, nil); found != nil {
			return found, params
		}
	}
	if method == http.MethodHead {
		return r.find(http.MethodGet, path)
	}
	return nil, nil
}

// find matches the rest of a path, which is empty or starts with a slash.
func (b *branch) find(path string, params []string) (*route, []string) {
	if path == "" {
		return b.route, params
	}
	text, rest := path[1:], ""
	if end := strings.IndexByte(text, '/'); end >= 0 {
		text, rest = text[:end], text[end:]
	}
	text = unescapePath(text)
	if next := b.literals[text]; next != nil {
		if found, all := next.find(rest, params); found != nil {
			return found, all
		}
	}
	for _, next := range b.others {
		if found, all := next.enter(text, rest, params); found != nil {
			return found, all
		}
	}
	return nil, nil
}

// enter matches a branch that takes parameters.
func (b *branch) enter(text, rest string, params []string) (*route, []string) {
	switch {
	case b.segment.kind == wildcardSegment:
		if taken, matches := strings.CutPrefix(text, b.segment.text); matches {
			return b.route, append(params, taken+unescapePath(rest))
		}
		return nil, nil
	case b.expression == nil:
		return b.find(rest, append(params, text))
	}
	expression := b.expression.Program()
	groups := expression.FindStringSubmatch(text)
	if groups == nil {
		return nil, nil
	}
	for i, name := range expression.SubexpNames() {
		if name == paramGroup {
			params = append(params, groups[i])
		}
	}
	return b.find(rest, params)
}

func unescapePath(escaped string) string {
	if strings.IndexByte(escaped, '%') < 0 {
		return escaped
	}
	// net/http has refused a path whose escapes are malformed.
	text, _ := url.PathUnescape(escaped)
	return text
}
