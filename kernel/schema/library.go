package schema

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/schema/ecma"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// compile has the library check and resolve the schema, and lowers the result.
func (s *Schema) compile() (*Validator, error) {
	l := newLowerer(s.documents)
	l.lower(l.resolve(localBase), &scope{})
	if l.err != nil {
		return nil, l.err
	}
	return &Validator{nodes: l.nodes}, nil
}

func newLibrary(documents map[string]any) *jsonschema.Compiler {
	library := jsonschema.NewCompiler()
	library.DefaultDraft(jsonschema.Draft2019)
	library.UseLoader(documentLoader(documents))
	patterns := map[string]jsonschema.Regexp{}
	library.UseRegexpEngine(func(source string) (jsonschema.Regexp, error) {
		if patterns[source] == nil {
			compiled, err := ecma.Compile(source, "u")
			if err != nil {
				return nil, err
			}
			patterns[source] = libraryPattern{compiled}
		}
		return patterns[source], nil
	})
	return library
}

// documentLoader replaces the library's own loader, which reads files.
type documentLoader map[string]any

func (d documentLoader) Load(uri string) (any, error) {
	document, found := d[uri]
	if !found {
		return nil, errors.New("no schema has this address")
	}
	// The library refuses what JSON lacks, even in a default. Lowering reads such data from the original.
	plain, err := value.Rewrite(document, func(leaf any) (any, bool, error) {
		switch leaf.(type) {
		case []byte, time.Time, time.Duration:
			text, err := value.Text(leaf)
			return text, true, err
		}
		return leaf, false, nil
	})
	return value.ToNative(plain), err
}

type libraryPattern struct{ *ecma.Regexp }

func (p libraryPattern) MatchString(text string) bool {
	matched, _ := p.Regexp.MatchString(text)
	return matched
}

// libraryError puts the library's complaint about a schema on one line.
func libraryError(err error) error {
	message := err.Error()
	if invalid, found := errors.AsType[*jsonschema.SchemaValidationError](err); found {
		if tree, found := errors.AsType[*jsonschema.ValidationError](invalid.Err); found {
			message = deepestCause(tree).Error()
			if name := strings.TrimSuffix(invalid.URL, "#"); name != localBase {
				message = fmt.Sprintf("in '%s', %s", name, message)
			}
		}
	}
	message = strings.Join(strings.Fields(strings.ReplaceAll(message, localBase, "")), " ")
	return fmt.Errorf("invalid schema: %s", message)
}

// deepestCause picks the same cause on every run, though the library finds them in no fixed order.
func deepestCause(tree *jsonschema.ValidationError) *jsonschema.ValidationError {
	deepest := tree
	for i, cause := range tree.Causes {
		cause = deepestCause(cause)
		deeper := len(cause.InstanceLocation) - len(deepest.InstanceLocation)
		earlier := strings.Join(cause.InstanceLocation, "/") < strings.Join(deepest.InstanceLocation, "/")
		if i == 0 || deeper > 0 || deeper == 0 && earlier {
			deepest = cause
		}
	}
	return deepest
}

func tooManyNodes() error { return fault.Limit("a schema may compile to %d checks", maxNodes) }
