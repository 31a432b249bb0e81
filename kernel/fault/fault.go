package fault

import (
	"context"
	"errors"
	"fmt"
)

// Codes that the kernel raises. Modules declare their own beside their controllers.
const (
	Internal              = "INTERNAL_ERROR"
	Fatal                 = "ERR_FATAL"
	VisibilityDenied      = "ERR_VISIBILITY_DENIED"
	LimitExceeded         = "ERR_LIMIT_EXCEEDED"
	LocalRefPending       = "ERR_LOCAL_REF_PENDING"
	CrossModuleRefPending = "ERR_CROSS_MODULE_REF_PENDING"
	CircularDependency    = "ERR_CIRCULAR_DEPENDENCY"
	InitializationFailed  = "ERR_RESOURCE_INITIALIZATION_FAILED"
	ExecutionFailed       = "ERR_EXECUTION_FAILED"
	EffectRecoveryFailed  = "ERR_EFFECT_RECOVERY_FAILED"
	EffectScopeClosed     = "ERR_EFFECT_SCOPE_CLOSED"
	ManifestInvalid       = "ERR_MANIFEST_VALIDATION_FAILED"
	ConfigInvalid         = "ERR_RESOURCE_SCHEMA_VALIDATION_FAILED"
	ControllerNotFound    = "ERR_CONTROLLER_NOT_FOUND"
	ResourceNotFound      = "ERR_RESOURCE_NOT_FOUND"
	NotInvokable          = "ERR_RESOURCE_NOT_INVOKABLE"
	NotRunnable           = "ERR_RESOURCE_NOT_RUNNABLE"
	InputInvalid          = "ERR_INPUT_INVALID"
	OutputInvalid         = "ERR_OUTPUT_INVALID"
	ContractUnresolvable  = "ERR_CONTRACT_UNRESOLVABLE"
	FunctionFailed        = "ERR_FUNCTION_FAILED"
	Cancelled             = "ERR_INVOKE_CANCELLED"
	StepTimeout           = "ERR_STEP_TIMEOUT"
	StatusBeforeStart     = "ERR_OBSERVED_STATE_BEFORE_START"
	StatusUndeclared      = "ERR_OBSERVED_STATE_UNDECLARED"
	StatusInvalid         = "ERR_OBSERVED_STATE_INVALID"
	StatusKeyCollision    = "ERR_OBSERVED_STATE_KEY_COLLISION"
	StatusUnavailable     = "ERR_OBSERVED_STATE_UNAVAILABLE"
)

// Position is a place in a manifest. Lines and columns count from 1.
type Position struct {
	File   string
	Line   int
	Column int
}

// String returns the form "telo.yaml:12".
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Error is a failure at run time. It must not be changed once it has been returned. [From] and [Locate]
// give copies that may be.
type Error struct {
	// Code is what programs tell errors apart by, such as ERR_INPUT_INVALID.
	Code string
	// Message is for developers. It has neither the code nor the place, because manifests read it as
	// error.message. Describe puts the three together.
	Message string
	// Data is the payload of a thrown error.
	Data any
	// Display is the message for the end user, untranslated, or nil.
	Display any
	// Thrown marks an error that a manifest is meant to handle: it reaches a route's catches.
	Thrown bool
	// Selectable marks a failure that is not thrown, and that reaches those of a route's catches that
	// have a condition. A catch-all does not get it.
	Selectable bool

	// Resource, Step and At tell where it happened. The kernel fills them in.
	Resource string
	Step     string
	At       Position
	Cause    error
}

// New returns a coded failure that a route's catches do not see. The format may use %w.
func New(code, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: cause.Error(), Cause: errors.Unwrap(cause)}
}

// Throw returns an error that manifests can handle by its code. The format may use %w.
func Throw(code, format string, args ...any) *Error {
	thrown := New(code, format, args...)
	thrown.Thrown = true
	return thrown
}

// Limit returns the error for input past a limit. The message names the limit.
func Limit(format string, args ...any) *Error {
	return New(LimitExceeded, "limit exceeded: "+format, args...)
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Cause }

// WithData returns a copy that carries a payload.
func (e *Error) WithData(data any) *Error {
	copied := *e
	copied.Data = data
	return &copied
}

// From converts any error to an Error that the caller may change. If err wraps an Error, the result is a
// copy of that, with err's whole message. Otherwise a cancellation gets the code [Cancelled], and anything
// else [Internal].
func From(err error) *Error {
	classified := Error{Code: Internal}
	if coded, found := errors.AsType[*Error](err); found {
		classified = *coded
	} else if errors.Is(err, context.Canceled) {
		classified = Error{Code: Cancelled, Thrown: true}
	}
	classified.Message, classified.Cause = err.Error(), err
	return &classified
}

// CodeOf returns the code that From gives err, or "" for nil.
func CodeOf(err error) string {
	if err == nil {
		return ""
	}
	return From(err).Code
}

// Locate returns a copy of err with a resource and a position, each unless err has one already. So the
// innermost place wins as an error travels outwards.
func Locate(err error, resource string, at Position) *Error {
	located := From(err)
	if located.Resource == "" {
		located.Resource = resource
	}
	if located.At == (Position{}) {
		located.At = at
	}
	return located
}

// Describe renders err on one line, with its place and its code.
func Describe(err error) string {
	e := From(err)
	switch {
	case e.Resource != "" && e.At.File != "":
		return fmt.Sprintf("%s (%s): %s: %s", e.Resource, e.At, e.Code, e.Message)
	case e.Resource != "" || e.At.File != "":
		return fmt.Sprintf("%s%s: %s: %s", e.Resource, e.At, e.Code, e.Message)
	}
	return e.Code + ": " + e.Message
}
