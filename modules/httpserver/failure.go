package httpserver

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
	"github.com/telo-operator/telo-operator/modules/httpdispatch"
)

// statusCancelled is the customary status of a request whose client has left.
const statusCancelled = 499

// refusal is an error that is meant for the client.
type refusal struct {
	status        int
	code, message string
}

func (r *refusal) Error() string { return r.message }

func (r *refusal) response() httpdispatch.Response {
	body := value.MapOf("statusCode", float64(r.status))
	if r.code != "" {
		body.Set("code", r.code)
	}
	body.Set("error", http.StatusText(r.status))
	body.Set("message", r.message)
	response := httpdispatch.Plain(r.status, body)
	if r.status == http.StatusServiceUnavailable {
		response.Headers = value.MapOf("Retry-After", "1")
	}
	return response
}

// invalidPart is the error for a part of a request that breaks its schema.
type invalidPart struct {
	location  string
	violation schema.Violation
}

func (p *invalidPart) Error() string { return p.location + p.violation.String() }

func (p *invalidPart) response() httpdispatch.Response {
	path, message := p.violation.Path, p.violation.Message
	if p.violation.Keyword == "required" {
		path, message = append(path, p.violation.Property), "is a required property"
	}
	detail := value.MapOf("location", p.location, "path", strings.Join(path, "."), "message", message)
	return httpdispatch.Plain(http.StatusBadRequest, value.MapOf(
		"error", "ValidationError", "message", "Request validation failed", "status", float64(http.StatusBadRequest), "details", []any{detail}))
}

type answerable interface {
	error
	response() httpdispatch.Response
}

// fail answers with an error. What went wrong inside goes to the log, and never to the client.
func (x *exchange) fail(ctx context.Context, err error) {
	if x.status != 0 {
		if x.broken = true; ctx.Err() == nil {
			x.report(ctx, "A response failed after it had begun", err)
		}
		return
	}
	if x.upload != nil {
		err = x.upload.blame(err)
	}
	if refused, isOverload := errors.AsType[overload](err); isOverload {
		x.report(ctx, "A request was refused", refused.limit)
	}
	const opaque = "Internal Server Error"
	var response httpdispatch.Response
	if answer, meant := errors.AsType[answerable](err); meant {
		response = answer.response()
	} else if failure := x.server.r.Secrets().Error(err); ctx.Err() != nil || failure.Code == fault.Cancelled {
		response.Status = statusCancelled
	} else {
		x.report(ctx, "A request failed", err)
		response = (&refusal{status: http.StatusInternalServerError, message: opaque}).response()
		if failure.Thrown {
			response.Body = value.MapOf("error", value.MapOf("code", failure.Code, "message", opaque))
		}
	}
	x.broken = x.send(ctx, response) != nil || x.deliver() != nil
}

func (x *exchange) report(ctx context.Context, message string, err error) {
	log := x.server.log
	log.event(ctx, slog.LevelError, "", message, log.about(x).With("error", fault.Describe(err)))
}
