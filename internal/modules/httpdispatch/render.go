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
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Return renders a handler's result. scope holds `request`, and accept is the Accept header.
func (o Outcomes) Return(ctx context.Context, scope *expr.Scope, result any, accept string) (Response, error) {
	scope = scope.With("result", result)
	outcome, err := choose(ctx, o.Returns, func(*Outcome) *expr.Scope { return scope })
	if err != nil {
		return Response{}, err
	}
	if outcome == nil {
		return Response{}, errors.New("no entry of `returns` applies to the handler's result: add one without `when`")
	}
	content := negotiate(outcome.Content, accept)
	if content == nil && len(outcome.Content) > 0 {
		return o.notAcceptable(outcome), nil
	}
	return outcome.render(ctx, scope, content, func() (Response, error) {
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

// choose returns the first outcome whose condition is true, or else the first that has none.
func choose(ctx context.Context, outcomes []Outcome, scopeOf func(*Outcome) *expr.Scope) (chosen *Outcome, _ error) {
	for i := range outcomes {
		outcome := &outcomes[i]
		if !outcome.when.IsSet() {
			if chosen == nil {
				chosen = outcome
			}
			continue
		}
		verdict, err := outcome.when.Eval(ctx, scopeOf(outcome))
		if holds, _ := verdict.(bool); holds || err != nil {
			return outcome, err
		}
	}
	return chosen, nil
}

// render takes no content for an empty response. It leaves content that has no `body` to byDefault.
func (o *Outcome) render(ctx context.Context, scope *expr.Scope, content *Representation, byDefault func() (Response, error)) (Response, error) {
	headers, err := addHeaders(ctx, scope, nil, o.headers)
	if err == nil {
		headers, err = o.addCookies(ctx, scope, headers)
	}
	if err != nil || content == nil {
		return Response{Status: o.Status, Headers: headers}, err
	}
	if headers, err = addHeaders(ctx, scope, headers, content.headers); err != nil {
		return Response{}, err
	}
	var response Response
	if content.body == nil {
		response, err = byDefault()
	} else if response.Body, err = content.body.Eval(ctx, scope); err == nil {
		response, err = content.shape(ctx, response.Body)
	}
	response.Status, response.Headers, response.Negotiated = o.Status, headers, len(o.Content) > 1
	return response, err
}

func (o Outcomes) notAcceptable(outcome *Outcome) Response {
	available := make([]any, len(outcome.Content))
	for i, content := range outcome.Content {
		available[i] = content.MediaType
	}
	if o.rules.Problems {
		return Problem{Status: http.StatusNotAcceptable, Code: "ERR_NOT_ACCEPTABLE", Data: value.MapOf("available", available)}.Response()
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
