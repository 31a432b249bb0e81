package httpserver

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// statusCancelled is the customary status of a request whose client has left.
const statusCancelled = 499

// refusal is an error that is meant for the client.
type refusal struct {
	status        int
	code, message string
}

func (r *refusal) Error() string { return r.message }

func (r *refusal) response(x *exchange) httpdispatch.Response {
	if x.server.problems {
		return httpdispatch.Problem{Status: r.status}.Response()
	}
	body := value.MapOf("statusCode", float64(r.status))
	if r.code != "" {
		body.Set("code", r.code)
	}
	body.Set("error", http.StatusText(r.status))
	body.Set("message", r.message)
	return httpdispatch.Plain(r.status, body)
}

// answerable is an error that is the client's to know of.
type answerable interface {
	error
	response(x *exchange) httpdispatch.Response
}

// coded words a failure that has a code, as the server's version does.
func (x *exchange) coded(status int, failure *fault.Error) httpdispatch.Response {
	if x.server.problems {
		return httpdispatch.Problem{Status: status, Detail: x.detailOf(failure), Code: failure.Code, Data: failure.Data}.Response()
	}
	fields := value.MapOf("code", failure.Code, "message", failure.Message)
	setIfGiven(fields, "data", failure.Data)
	return httpdispatch.Plain(status, value.MapOf("error", fields))
}

// fail answers with an error. What went wrong inside goes to the log, and never to the client.
func (x *exchange) fail(ctx context.Context, err error) {
	x.failure = err
	if x.status != 0 {
		if x.broken = true; ctx.Err() == nil {
			x.report(ctx, "A response failed after it had begun", err)
		}
		return
	}
	if x.upload != nil {
		err = x.upload.blame(err)
		x.failure = err
	}
	if refused, isOverload := errors.AsType[overload](err); isOverload {
		x.report(ctx, "A request was refused", refused.limit)
	}
	var response httpdispatch.Response
	if answer, meant := errors.AsType[answerable](err); meant {
		response = answer.response(x)
	} else if failure := x.server.r.Secrets().Error(err); ctx.Err() != nil || failure.Code == fault.Cancelled {
		response.Status = statusCancelled
	} else {
		x.report(ctx, "A request failed", err)
		response = x.internalError(failure)
	}
	x.broken = x.send(ctx, response) != nil || x.deliver() != nil
}

// internalError tells of a thrown error only its code, and the text that its author wrote for people.
func (x *exchange) internalError(failure *fault.Error) httpdispatch.Response {
	const opaque = "Internal Server Error"
	switch {
	case !failure.Thrown:
		return (&refusal{status: http.StatusInternalServerError, message: opaque}).response(x)
	case x.server.problems:
		return httpdispatch.Problem{Status: http.StatusInternalServerError, Detail: x.detailOf(failure), Code: failure.Code}.Response()
	}
	return x.coded(http.StatusInternalServerError, fault.Throw(failure.Code, opaque))
}

func (x *exchange) report(ctx context.Context, message string, err error) {
	log := x.server.log
	log.event(ctx, slog.LevelError, "", message, log.about(x).With("error", fault.Describe(err)))
}
