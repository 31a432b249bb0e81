package httpdispatch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// ErrUncaught is the error of Catch when no entry applies.
var ErrUncaught = errors.New("no entry of `catches` applies")

// Return renders a handler's result. scope holds `request`, and accept is the Accept header.
func (o Outcomes) Return(ctx context.Context, scope *expr.Scope, result any, accept string) (Response, error) {
	scope = scope.With("result", result)
	outcome, err := choose(ctx, scope, o.Returns)
	if err != nil {
		return Response{}, err
	}
	if outcome == nil {
		return Response{}, errors.New("no entry of `returns` applies to the handler's result: add one without `when`")
	}
	return outcome.render(ctx, scope, accept, func(content *Representation) (Response, error) {
		if content.encoder != nil {
			encoded, err := encode(ctx, content.encoder, result)
			return content.respond(encoded), err
		}
		if result == nil {
			return Response{ContentType: content.MediaType}, nil
		}
		return content.shape(ctx, result)
	})
}

// Catch renders an error that a handler threw, from which the caller has removed secrets.
func (o Outcomes) Catch(ctx context.Context, scope *expr.Scope, thrown *fault.Error, accept string) (Response, error) {
	fields := value.MapOf("code", thrown.Code, "message", thrown.Message)
	if thrown.Data != nil {
		fields.Set("data", thrown.Data)
	}
	scope = scope.With("error", fields)
	outcome, err := choose(ctx, scope, o.Catches)
	if err != nil {
		return Response{}, err
	}
	if outcome == nil || (thrown.Selectable && !outcome.when.IsSet()) {
		return Response{}, ErrUncaught
	}
	return outcome.render(ctx, scope, accept, func(*Representation) (Response, error) {
		return Plain(0, value.MapOf("error", fields)), nil
	})
}

// choose returns the first outcome whose condition is true, or else the first that has none.
func choose(ctx context.Context, scope *expr.Scope, outcomes []Outcome) (chosen *Outcome, _ error) {
	for i := range outcomes {
		outcome := &outcomes[i]
		if !outcome.when.IsSet() {
			if chosen == nil {
				chosen = outcome
			}
			continue
		}
		verdict, err := outcome.when.Eval(ctx, scope)
		if holds, _ := verdict.(bool); holds || err != nil {
			return outcome, err
		}
	}
	return chosen, nil
}

// render leaves a representation that has no `body` to byDefault.
func (o *Outcome) render(ctx context.Context, scope *expr.Scope, accept string, byDefault func(*Representation) (Response, error)) (Response, error) {
	headers, err := addHeaders(ctx, scope, nil, o.headers)
	if err != nil || len(o.Content) == 0 {
		return Response{Status: o.Status, Headers: headers}, err
	}
	content := negotiate(o.Content, accept)
	if content == nil {
		return o.notAcceptable(), nil
	}
	if headers, err = addHeaders(ctx, scope, headers, content.headers); err != nil {
		return Response{}, err
	}
	var response Response
	if content.body == nil {
		response, err = byDefault(content)
	} else if response.Body, err = content.body.Eval(ctx, scope); err == nil {
		response, err = content.shape(ctx, response.Body)
	}
	response.Status, response.Headers, response.Negotiated = o.Status, headers, len(o.Content) > 1
	return response, err
}

func (o *Outcome) notAcceptable() Response {
	available := make([]any, len(o.Content))
	for i, content := range o.Content {
		available[i] = content.MediaType
	}
	return Plain(http.StatusNotAcceptable, value.MapOf("error", value.MapOf(
		"code", "NOT_ACCEPTABLE", "message", "The Accept header allows none of the available media types.", "available", available)))
}

func addHeaders(ctx context.Context, scope *expr.Scope, earlier *value.Map, written kernel.Template) (*value.Map, error) {
	if !written.IsSet() {
		return earlier, nil
	}
	headers, err := kernel.Eval[*value.Map](ctx, written, scope)
	if earlier == nil || err != nil {
		return headers, err
	}
	merged := earlier.Merge(headers)
	for name, later := range headers.All() {
		if strings.EqualFold(name, "Set-Cookie") {
			merged.Set(name, slices.Concat(HeaderValues(earlier.At(name)), HeaderValues(later)))
		}
	}
	return merged, nil
}

// HeaderValues returns the lines of a header: one for each item of a list, and none for null.
func HeaderValues(given any) []any {
	if values, isList := given.([]any); isList || given == nil {
		return values
	}
	return []any{given}
}

// shape checks a body against its schema, and keeps of it what the schema declares.
func (c *Representation) shape(ctx context.Context, body any) (_ Response, err error) {
	shaped := body
	switch {
	case c.Schema != nil:
		shaped, err = c.Schema.Serialize(body, expr.Charge(ctx))
	case c.filter != nil && !isRaw(body):
		shaped, err = c.filter.Filter(body, expr.Charge(ctx))
	}
	if err != nil {
		return Response{}, fmt.Errorf("the response does not satisfy its schema: %w", err)
	}
	if isRaw(body) {
		return c.respond(body), nil
	}
	// Text would be sent as it is, and this was a timestamp or a number.
	if text, isText := shaped.(string); isText && c.isJSON {
		shaped = string(value.AppendQuoted(nil, text))
	}
	return c.respond(shaped), nil
}

func encode(ctx context.Context, encoder *kernel.Ref, result any) (*value.Stream, error) {
	items := OutputOf(result)
	if items == nil {
		return nil, errors.New("with mode: stream, the handler must return a stream as `output`")
	}
	encoded, err := encoder.Invoke(ctx, value.MapOf("input", items))
	if err != nil {
		return nil, err
	}
	if chunks := OutputOf(encoded); chunks != nil {
		return chunks, nil
	}
	return nil, fmt.Errorf("the encoder '%s' did not return a stream as `output`", encoder.Name())
}

// OutputOf returns the stream in a result's `output`, or nil.
func OutputOf(result any) *value.Stream {
	fields, _ := result.(*value.Map)
	stream, _ := fields.At("output").(*value.Stream)
	return stream
}
