package program

// The compiler reads these versions of Telo's manifest language, and all between them.
const (
	OldestLanguageVersion = "0.82.0"
	LanguageVersion       = "0.135.0"
)

// Speaks reports whether a module asks, in `requires.telo`, for a language that has a change. This file
// holds the table of those changes. Ask while compiling, never on the way of a request.
func (m *Module) Speaks(change Change) bool {
	return change.In(m.Language)
}
