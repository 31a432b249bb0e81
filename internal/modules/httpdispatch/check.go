package httpdispatch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// schemaMismatch is the code of the rules that Telo has in the schemas of this module.
const schemaMismatch = "DEPENDENT_SCHEMA_MISMATCH"

// Rules are what differs between the versions of a transport. The zero Rules are those of the oldest.
type Rules struct {
	// Closed refuses a field that an entry does not have.
	Closed bool
	// Problems makes the errors that have no `body` problems of RFC 9457, and never refuses one for Accept.
	Problems bool
	// DeclaredCookies refuses Set-Cookie among the headers.
	DeclaredCookies bool
}

// Check finds the mistakes in the `returns` and `catches` of a route that show without evaluating anything.
func (rules Rules) Check(route *value.Map) error {
	for _, list := range []string{"returns", "catches"} {
		for i, entry := range route.List(list) {
			written, _ := entry.(*value.Map)
			if err := rules.checkOutcome(list, written); err != nil {
				return fmt.Errorf("%s[%d]: %w", list, i, err)
			}
		}
	}
	return nil
}

func (rules Rules) checkOutcome(list string, written *value.Map) error {
	if written.Text("mode") == "stream" && Reads(written.At("when"), "result") {
		return errors.New("with mode: stream, 'when:' may read `request` but not `result`, which is a stream that nobody has read yet")
	}
	known := []string{"status", "when", "headers", "cookies", "content"}
	if list == "returns" {
		known = append(known, "mode")
	}
	if unknown := written.Without(known...).Keys(); rules.Closed && len(unknown) > 0 {
		return fault.New(schemaMismatch, "an entry has no field '%s'%s", unknown[0], fault.Hint(unknown[0], known))
	}
	for mediaType, content := range written.Map("content").All() {
		if fields, _ := content.(*value.Map); rules.Problems && list == "catches" && !fields.Has("body") && Essence(mediaType) != problemType {
			return fault.New(schemaMismatch, "content[%s] is missing required property 'body', which only %s may leave out", mediaType, problemType)
		}
	}
	for _, part := range append([]any{written}, written.Map("content").Values()...) {
		fields, _ := part.(*value.Map)
		if err := rules.checkHeaders(fields.Map("headers")); err != nil {
			return err
		}
	}
	return nil
}

func (rules Rules) checkHeaders(headers *value.Map) error {
	const contentType = "headers declares 'Content-Type', which is forbidden: it is the key under `content`"
	for _, name := range headers.Keys() {
		switch {
		case strings.EqualFold(name, "Content-Type") && rules.DeclaredCookies:
			return fault.New(schemaMismatch, contentType)
		case strings.EqualFold(name, "Content-Type"):
			return errors.New(contentType)
		case strings.EqualFold(name, "Set-Cookie") && rules.DeclaredCookies:
			return fault.New(schemaMismatch, "headers declares 'Set-Cookie', which is forbidden: declare the cookie, and list it under `cookies`")
		}
	}
	return nil
}

// Reads reports whether an expression in a part of a configuration may read the given path, such as
// request.headers: it names that path, something inside it, or something around it.
func Reads(written any, path ...string) bool {
	return slices.ContainsFunc(Paths(written), func(read []string) bool {
		shared := min(len(read), len(path))
		return slices.Equal(read[:shared], path[:shared])
	})
}

// Names is Reads without the expressions that only take something around the path as a whole.
func Names(written any, path ...string) bool {
	return slices.ContainsFunc(Paths(written), func(read []string) bool {
		return len(read) >= len(path) && slices.Equal(read[:len(path)], path)
	})
}

// Paths returns what the expressions in a part of a configuration read.
func Paths(written any) (paths [][]string) {
	for leaf := range value.Leaves(written) {
		if e, isExpr := leaf.(*program.Expr); isExpr {
			for _, part := range e.Parts {
				paths = append(paths, part.Paths()...)
			}
		}
	}
	return paths
}
