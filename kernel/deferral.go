package kernel

import (
	"errors"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// blocked is the cause of a deferral that knows which resource it waits for.
type blocked struct{ by *node }

func (b blocked) Error() string { return "waits for '" + b.by.path() + "'" }

// errWaiting is the cause of a deferral that waits for the outside world.
var errWaiting = errors.New("waiting")

func deferOn(n *node) error {
	cause := blocked{by: n}
	code := fault.LocalRefPending
	if n.decl.Import != nil {
		code = fault.CrossModuleRefPending
	}
	return &fault.Error{Code: code, Message: cause.Error(), Cause: cause}
}

// Wait returns the error with which an Init says that it waits for something outside the
// application. The instance is kept and reported as Waiting; it calls Resource.Wake when it is worth
// trying again.
func Wait(format string, args ...any) error {
	waiting := fault.New(fault.LocalRefPending, format, args...)
	waiting.Cause = errWaiting
	return waiting
}

// isDeferral goes by the code alone. A resource that fails beside a missing dependency has failed.
func isDeferral(err error) bool {
	code := fault.CodeOf(err)
	return code == fault.LocalRefPending || code == fault.CrossModuleRefPending
}

func blockerOf(err error) *node {
	cause, _ := errors.AsType[blocked](err)
	return cause.by
}
