package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	maxListedNames = 20
	maxQuotedBytes = 200
	// Each key is asked about before any is listed, which would take too long for a larger map.
	maxInspectedKeys = 1000
)

func errTooLarge() error { return fault.Limit("a value may take %d MiB", value.MaxBytes>>20) }
func errTooMany() error  { return fault.Limit("a value may hold %d elements", value.MaxElements) }
func errTooDeep() error  { return fault.Limit("a value may nest %d levels deep", value.MaxDepth) }

// No error of an expression quotes a value, which may be a secret or be made from one. It shows the
// source that gave the value. The exception is keys, where the scope says that they give nothing away.

// missingError is the error of reading a field or an item that does not exist. Its message is built only
// when it leaves the expression, because `||` and `&&` often discard it.
type missingError struct {
	access *node
	holder any
	key    any
}

func (e *missingError) Error() string { return e.message(func(string) bool { return true }) }

// withMessage builds the message, naming only the keys that the scope does not take for secrets. The result no
// longer refers to the values.
func (e *missingError) withMessage(scope *Scope) error {
	if scope == nil {
		return e
	}
	return errors.New(e.message(scope.scopeRoot().isSecret))
}

func (e *missingError) message(isSecret func(string) bool) string {
	operand := e.access.args[0]
	key, isKey := keyText(e.key)
	if !isKey {
		return fmt.Sprintf("'%s' cannot be indexed with a value of type %s", operand, kindOf(e.key))
	}
	_, written := e.access.key()
	shown := written || (e.access.args[1].path() != nil && !isSecret(key))
	if !shown {
		key = fmt.Sprintf("the value of '%s'", e.access.args[1])
	}
	key = abridge(key)
	if list, ok := e.holder.([]any); ok && kindOf(e.key)&kindNumber != 0 {
		return fmt.Sprintf("No such key: index out of bounds: %s in '%s', which is a list of size %d", key, operand, len(list))
	}
	if kindOf(e.holder) != kindMap {
		return fmt.Sprintf("No such key: %s in '%s', which is of type %s", key, operand, kindOf(e.holder))
	}
	fields, err := asMap(e.holder)
	if err != nil || fields.Len() > maxInspectedKeys || slices.ContainsFunc(fields.Keys(), isSecret) {
		return fmt.Sprintf("No such key: %s in '%s'", key, operand)
	}
	return fmt.Sprintf("No such key: %s in '%s'%s", key, operand, alternatives(key, fields.Keys()))
}

// callError is a function's complaint about its arguments, which it follows with the call's source.
type callError struct {
	call    *node
	problem error
}

func (e *callError) Error() string { return fmt.Sprintf("%v (in `%s`)", e.problem, e.call) }

// alternatives ends a message about a name that is not among names.
func alternatives(name string, names []string) string {
	if len(names) == 0 {
		return " (available: none)"
	}
	var listed []string
	for _, known := range names[:min(len(names), maxListedNames)] {
		listed = append(listed, abridge(known))
	}
	if len(names) > maxListedNames {
		listed = append(listed, "…")
	}
	return fmt.Sprintf(" (available: %s)%s", strings.Join(listed, ", "), fault.Hint(name, names))
}

// abridge replaces text that is too long for a message.
func abridge(text string) string {
	if len(text) > maxQuotedBytes {
		return fmt.Sprintf("<%d bytes>", len(text))
	}
	return text
}

func errOperands(left kind, operator string, right kind) error {
	advice := ""
	if left != right && left&kindNumber != 0 && right&kindNumber != 0 {
		advice = "; convert one side with int() or double()"
	}
	return fmt.Errorf("no such overload: %s %s %s%s", left, operator, right, advice)
}

// halts reports whether err ends the evaluation, whatever the other operands of a logical
// operator would give.
func (f *frame) halts(err error) bool {
	coded, ok := errors.AsType[*fault.Error](err)
	return (ok && coded.Code == fault.LimitExceeded) || f.ctx.Err() != nil
}

// preferredError picks which of two errors to report. That is the first, unless only the second has a code: it
// may be a deferral, after which the expression can still succeed.
func preferredError(first, second error) error {
	if first == nil {
		return second
	}
	_, firstCoded := errors.AsType[*fault.Error](first)
	if _, secondCoded := errors.AsType[*fault.Error](second); secondCoded && !firstCoded {
		return second
	}
	return first
}
