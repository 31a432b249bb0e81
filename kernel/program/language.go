package program

// The compiler reads these versions of Telo's manifest language, and all between them.
const (
	OldestLanguageVersion = "0.82.0"
	LanguageVersion       = "0.135.0"
)

// Speaks reports whether the version of the language that the module asks for, in `requires.telo`, has a
// change. It parses versions, so call it while compiling or creating a resource, and never for each
// request.
func (m *Module) Speaks(change Change) bool {
	return change.In(m.Language)
}

// Changes of spelling. docs/tags.md explains them.
var (
	// DispatchByReference deprecates every way but `!ref` to name the target of a kind's body.
	DispatchByReference = Since("0.96.0")
	// TaggedExpressions reads untagged `${{ }}` as `!cel` or `!interpolate`, so null in text is an error.
	TaggedExpressions = Since("0.98.0")
	// CapabilityIsRole reads `capability: Alias.Kind` as `extends`.
	CapabilityIsRole = Since("0.128.0")
	// MarkedAnnotations deprecates two spellings inside `x-telo-context`.
	MarkedAnnotations = Since("0.128.0")
)

// JoinedRules adds a kind's own rules to those that it inherits, which they replaced before.
var JoinedRules = Since("0.126.0")

// Changes to values. docs/types.md explains them.
var (
	// PlainJSON writes values for outside readers in the forms that value types read back. See value.AppendPlainJSON.
	PlainJSON = Since("0.92.0")
	// DeclaredIntegers makes a CEL int of a number that is declared `integer`, in variables, secrets, `self`
	// and `request`. Before, it was a double there.
	DeclaredIntegers = Since("0.93.0")
	// DurationDays lets duration() read the units d and w, at which it failed before.
	DurationDays = Since("0.130.0")
	// RE2Patterns reads the patterns of schemas and of matches() as RE2. Before, they were ECMAScript.
	RE2Patterns = Since("0.135.0")
)

// Changes to steps and to an application's inputs. docs/manifests.md and docs/inputs.md explain them.
var (
	// DeclaredArguments refuses a command line that no `arg` binds, and leaves --help to the application.
	DeclaredArguments = Since("0.100.0")
	// BooleanPredicates refuses a `when`, `if` or `while` that gives anything but a boolean.
	BooleanPredicates = Since("0.114.0")
	// WholeStepValues makes ints of the whole numbers that are written in the `value` of a step.
	WholeStepValues = Since("0.114.0")
	// DisplayMessages puts `displayMessage` in every `error`. Before, it is there if an expression reads it.
	DisplayMessages = Since("0.114.0")
	// NullableInputs has `check` ask for a guard before a field of an input whose default is null is read.
	NullableInputs = Since("0.114.0")
)
