package mail

import (
	"context"
	"errors"
	"fmt"

	"github.com/emersion/go-smtp"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// replyOutOfSequence is about the session and not the message, so another session may do better.
const replyOutOfSequence = 503

// unsupportedError names what a send needs and the server lacks.
type unsupportedError string

func (e unsupportedError) Error() string { return "the server does not support " + string(e) }

// isPermanent reports whether another try would end the same way.
func isPermanent(err error) bool {
	if reply, found := errors.AsType[*smtp.SMTPError](err); found {
		return reply.Code >= 500 && reply.Code != replyOutOfSequence
	}
	_, isUnsupported := errors.AsType[unsupportedError](err)
	return isUnsupported
}

// failure returns the error of a send as its caller sees it. It has no cause, in which the
// credentials could still be read.
func failure(ctx context.Context, err error, secret *credentials) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	code, text := Unavailable, err.Error()
	if isPermanent(err) {
		code = Rejected
	}
	if reply, found := errors.AsType[*smtp.SMTPError](err); found && reply.EnhancedCode[0] > 0 {
		text += fmt.Sprintf(" (%d.%d.%d)", reply.EnhancedCode[0], reply.EnhancedCode[1], reply.EnhancedCode[2])
	}
	return fault.Throw(code, "cannot send mail: %.1000s", oneLine(secret.hide(text)))
}
