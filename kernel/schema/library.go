package schema

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// compile has the library check and resolve the schema, and lowers the result.
func (s *Schema) compile() (*Validator, error) {
	patterns := &patternEngine{checked: map[string]bool{}}
	l := newLowerer(newLibrary(s.documents, patterns), s.documents)
	l.lower(l.resolve(localBase), &scope{})
	if l.err != nil {
		return nil, cmp.Or(patterns.overrun(), l.err)
	}
	validator := newValidator(l.nodes)
	if s.encoded {
		validator.decodeConstants()
	}
	return validator, nil
}

func newLibrary(documents map[string]any, patterns *patternEngine) *jsonschema.Compiler {
	library := jsonschema.NewCompiler()
	library.DefaultDraft(jsonschema.Draft2019)
	library.UseLoader(documentLoader(documents))
	library.UseRegexpEngine(patterns.compile)
	return library
}

// patternEngine checks each pattern of a schema once, and all of them within the time limit.
type patternEngine struct {
	checked map[string]bool
	spent   time.Duration
}

func (e *patternEngine) compile(source string) (jsonschema.Regexp, error) {
	if e.checked[source] {
		return libraryPattern(source), nil
	}
	if err := e.overrun(); err != nil {
		return nil, err
	}
	start := time.Now()
	err := (&pattern{source: source}).compile()
	e.spent += time.Since(start)
	e.checked[source] = err == nil
	return libraryPattern(source), err
}

func (e *patternEngine) overrun() error {
	if e.spent > timeLimit {
		return fault.Limit("the patterns of a schema may take %s to compile", timeLimit)
	}
	return nil
}

// libraryPattern only carries a pattern to the lowerer: the library never checks a value with it.
type libraryPattern string

func (p libraryPattern) String() string          { return string(p) }
func (p libraryPattern) MatchString(string) bool { return false }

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
	message = strings.Join(strings.Fields(strings.NewReplacer(localBase, "", re2Mark, "").Replace(message)), " ")
	if half := 2 * maxQuoted; len(message) > 2*half {
		message = strings.ToValidUTF8(message[:half]+"…"+message[len(message)-half:], "")
	}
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
