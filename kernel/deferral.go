package kernel

import (
	"errors"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// blockedError is the cause of a deferral that waits for another resource.
type blockedError struct{ by *node }

func (b blockedError) Error() string { return "waits for '" + b.by.path() + "'" }

// errWaiting is the cause of a deferral that waits for the outside world.
var errWaiting = errors.New("waiting")

// deferOn returns the deferral of whoever needs n before it is initialized. A deferral is an ordinary
// error, so it passes through expressions and controllers that know nothing of it, up to the boot.
func deferOn(n *node) error {
	cause := blockedError{by: n}
	code := fault.LocalRefPending
	if n.decl.Import != nil {
		code = fault.CrossModuleRefPending
	}
	return &fault.Error{Code: code, Message: cause.Error(), Cause: cause}
}

// Wait returns the error with which an Init says that it waits for something outside the application. The
// instance is kept, and reported as [Waiting]. It calls [Resource.Wake] when another Init is worth trying.
func Wait(format string, args ...any) error {
	waiting := fault.New(fault.LocalRefPending, format, args...)
	waiting.Cause = errWaiting
	return waiting
}

// isDeferral reports whether err means "not yet". Only the code decides: a resource that fails with an
// error of its own has failed, even if a dependency is missing too.
func isDeferral(err error) bool {
	code := fault.CodeOf(err)
	return code == fault.LocalRefPending || code == fault.CrossModuleRefPending
}

// blockerOf returns the node that a deferral waits for, or nil if it names none.
func blockerOf(err error) *node {
	cause, _ := errors.AsType[blockedError](err)
	return cause.by
}
