package httpserver

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// The keys of `request`, which every request shares.
var (
	requestWithBody    = value.MapOf("method", nil, "path", nil, "params", nil, "query", nil, "headers", nil, "body", nil, "ip", nil)
	requestWithoutBody = requestWithBody.Without("body")
)

// intake makes the variable `request` for one operation. It leaves null the fields that neither a
// schema nor an expression looks at.
type intake struct {
	params, query, headers, body part
	wantsText, wantsIP           bool
	streamsBody                  bool
}

// part is a field of the request that may have a schema.
type part struct {
	name   string
	wanted bool
	schema *schema.Schema
}

func newIntake(r *kernel.Resource, schemas *value.Map, reads func(field string) bool) (_ *intake, err error) {
	in := &intake{wantsText: reads("method") || reads("path"), wantsIP: reads("ip"), streamsBody: isStream(typeBehind(r, schemas.Map("body")))}
	if in.streamsBody {
		schemas = schemas.Without("body")
	}
	if headers := schemas.Map("headers"); headers != nil {
		schemas = schemas.With("headers", lowerNames(typeBehind(r, headers)))
	}
	in.params.name, in.query.name, in.headers.name, in.body.name = "params", "query", "headers", "body"
	for _, p := range []*part{&in.params, &in.query, &in.headers, &in.body} {
		document := schemas.At(p.name)
		if p.wanted = document != nil || reads(p.name); document == nil {
			continue
		}
		if p.schema, _, err = r.Schema(document); err != nil {
			return nil, fmt.Errorf("request.schema.%s: %w", p.name, err)
		}
	}
	return in, nil
}

// typeBehind returns the named type that a schema does nothing but refer to, or else the schema.
func typeBehind(r *kernel.Resource, document *value.Map) *value.Map {
	if document.Len() == 1 && !strings.Contains(document.Text("$ref"), "#") {
		if target, found := schema.Root(document).Follow(r.Program().Resolve); found {
			return target.Node
		}
	}
	return document
}

func isStream(document *value.Map) bool {
	name, _ := schema.ValueType(document)
	return name == "Telo.Stream"
}

// lowerNames lets a schema spell header names in any case.
func lowerNames(document *value.Map) *value.Map {
	properties := value.NewMap(document.Map("properties").Len())
	for name, property := range document.Map("properties").All() {
		properties.Set(strings.ToLower(name), property)
	}
	required := make([]any, 0, len(document.List("required")))
	for _, name := range document.List("required") {
		required = append(required, strings.ToLower(fmt.Sprint(name)))
	}
	return document.Merge(value.MapOf("properties", properties, "required", required))
}

func (in *intake) read(ctx context.Context, x *exchange) (_ *value.Map, err error) {
	var method, path, params, query, headers, body, ip any
	if x.parse != nil {
		if body, err = x.parse(ctx, x); err != nil {
			return nil, err
		}
	}
	if in.wantsText {
		method, path = x.request.Method, x.target
	}
	if in.wantsIP {
		ip = x.clientAddress()
	}
	if in.params.wanted {
		params, err = in.params.accept(ctx, x.paramValues())
	}
	if err == nil && carriesBody(x.request.Method) {
		body, err = in.body.accept(ctx, body)
	}
	if err == nil && in.query.wanted {
		query, err = in.acceptQuery(ctx, x.query)
	}
	if err == nil && in.headers.wanted {
		headers, err = in.headers.accept(ctx, x.headerValues())
	}
	if x.parse != nil || body != nil {
		return requestWithBody.Refill([]any{method, path, params, query, headers, body, ip}), err
	}
	return requestWithoutBody.Refill([]any{method, path, params, query, headers, ip}), err
}

func (in *intake) acceptQuery(ctx context.Context, query string) (any, error) {
	fields, err := parseQuery(query)
	if err != nil {
		return nil, err
	}
	return in.query.accept(ctx, fields)
}

// accept converts a value to the declared types, checks it, and fills its defaults.
func (p *part) accept(ctx context.Context, v any) (any, error) {
	if p.schema == nil {
		return v, nil
	}
	accepted, err := p.schema.Accept(v, expr.Charge(ctx))
	if violations, explained := errors.AsType[schema.Violations](err); explained {
		return nil, &invalidPart{location: p.name, violation: violations[0]}
	}
	return accepted, err
}
