package sql

import (
	"errors"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// The sorts of constraint that a statement can violate. A primary key counts as Unique.
const (
	Unique     = "unique"
	ForeignKey = "foreignKey"
	NotNull    = "notNull"
	Check      = "check"
	Exclusion  = "exclusion"
)

// Violation names a constraint that a statement violated. What the engine does not tell is empty.
type Violation struct {
	Sort, Constraint, Table string
	// Column is set for NotNull.
	Column string
}

// Failure returns the error that manifests see. Its code is that of any failed statement, as in Telo.
func (v Violation) Failure(message string) error {
	if v.Sort == NotNull && v.Constraint == "" && v.Column != "" {
		v.Constraint = v.Table + "_" + v.Column + "_not_null"
	}
	data := value.MapOf("violation", v.Sort, "constraint", textOrNull(v.Constraint), "table", textOrNull(v.Table), "column", textOrNull(v.Column))
	return &fault.Error{Code: fault.Internal, Message: message, Data: data, Selectable: true}
}

// ErrUnfit matches the error for a value that the database cannot take as the type that it needs, such as a
// number that is out of range.
var ErrUnfit = errors.New("a value does not fit its type")

// Unfit marks an error as ErrUnfit, and keeps its message.
func Unfit(err error) error { return unfit{err} }

type unfit struct{ error }

func (unfit) Is(target error) bool { return target == ErrUnfit }

// Violated returns the sort of constraint that a statement's error is about, or "".
func Violated(err error) string {
	if failure, found := errors.AsType[*fault.Error](err); found && failure.Code == fault.Internal {
		data, _ := failure.Data.(*value.Map)
		return data.Text("violation")
	}
	return ""
}

func textOrNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

const (
	// Omitted stands in a message for a value.
	Omitted = "..."
	// telling is the length from which a part of a value is left out wherever it stands.
	telling    = 8
	maxMessage = 2000
)

// Refusal returns a database's message as an error, without the bound values that it repeats. A
// database may cut a value or change its case, so parts of values are left out too.
func Refusal(message string, args []any) error {
	message = message[:min(len(message), maxMessage)]
	folded := foldASCII(message)
	starts := map[string][]int{}
	for i := 0; i+telling <= len(folded); i++ {
		starts[folded[i:i+telling]] = append(starts[folded[i:i+telling]], i)
	}
	hidden := make([]bool, len(message))
	hide := func(start, length int) {
		for i := range length {
			hidden[start+i] = true
		}
	}
	for leaf := range value.Leaves(args) {
		text := foldASCII(boundText(leaf))
		for i := 0; i+telling <= len(text); i++ {
			for _, start := range starts[text[i:i+telling]] {
				hide(start, telling)
			}
			delete(starts, text[i:i+telling])
		}
		// A short value could be any word of the message, unless it stands in quotes or ends it.
		for _, around := range [][2]string{{`"`, `"`}, {`'`, `'`}, {": ", "\n"}} {
			if start := strings.Index(folded+"\n", around[0]+text+around[1]); start >= 0 {
				hide(start+len(around[0]), min(len(text), len(message)-start-len(around[0])))
			}
		}
	}
	return errors.New(strings.ToValidUTF8(omit(message, hidden), ""))
}

func boundText(leaf any) string {
	if raw, isBytes := leaf.([]byte); isBytes {
		return string(raw)
	}
	text, _ := value.Text(leaf) // What has no text was not bound.
	return text
}

// foldASCII keeps every byte in its place, which strings.ToLower does not.
func foldASCII(text string) string {
	folded := []byte(text)
	for i, b := range folded {
		if 'A' <= b && b <= 'Z' {
			folded[i] = b + 'a' - 'A'
		}
	}
	return string(folded)
}

func omit(message string, hidden []bool) string {
	var kept strings.Builder
	for i := range len(message) {
		if !hidden[i] {
			kept.WriteByte(message[i])
		} else if i == 0 || !hidden[i-1] {
			kept.WriteString(Omitted)
		}
	}
	return kept.String()
}
