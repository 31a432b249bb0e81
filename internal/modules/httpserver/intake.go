package httpserver

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// The keys of `request`, which the requests that have no details share.
var (
	requestWithBody    = value.MapOf("method", nil, "path", nil, "params", nil, "query", nil, "headers", nil, "body", nil, "ip", nil)
	requestWithoutBody = requestWithBody.Without("body")
)

// intake makes the variable `request` for one operation. It leaves null the fields that neither a
// schema nor an expression looks at.
type intake struct {
	params, query, headers, cookies, body part
	wantsText, wantsIP                    bool
	details                               []detail
	// takesBody is false for what sees only the head of a request, as a guard does.
	takesBody, streamsBody bool
	// maxBodyBytes is zero unless the route has a limit of its own.
	maxBodyBytes int64
}

// part is a field of the request that may have a schema.
type part struct {
	name   string
	wanted bool
	schema *schema.Schema
	// hasInts is set if its declared integers become CEL ints.
	hasInts bool
}

// headIntake is for expressions that see no body, and have no schemas.
func headIntake(r *kernel.Resource, written any) *intake {
	in := &intake{}
	in.want(r, written, false)
	return in
}

// want notes what the expressions in a part of a configuration read, or all if the request is handed over.
func (in *intake) want(r *kernel.Resource, written any, whole bool) {
	reads := func(field string) bool { return whole || httpdispatch.Reads(written, "request", field) }
	in.wantsText, in.wantsIP = reads("method") || reads("path"), reads("ip")
	for name, p := range in.parts() {
		p.name, p.wanted = name, reads(name)
	}
	for _, d := range details {
		if reads(d.name) && r.Follows(d.since) || httpdispatch.Names(written, "request", d.name) {
			in.details = append(in.details, d)
		}
	}
	if httpdispatch.Names(written, "request", languageDetail.name) {
		in.details = append(in.details, languageDetail)
	}
}

func (in *intake) parts() map[string]*part {
	return map[string]*part{"params": &in.params, "query": &in.query, "headers": &in.headers, "cookies": &in.cookies, "body": &in.body}
}

func newIntake(r *kernel.Resource, route *value.Map, whole bool) (_ *intake, err error) {
	schemas := route.Map("request").Map("schema")
	in := &intake{takesBody: true, streamsBody: isStream(typeBehind(r, schemas.Map("body")))}
	in.maxBodyBytes, _ = value.AsInt(route.At("maxBodyBytes"))
	in.want(r, route, whole)
	if in.streamsBody {
		schemas = schemas.Without("body")
	}
	if headers := schemas.Map("headers"); headers != nil {
		schemas = schemas.With("headers", lowerNames(typeBehind(r, headers)))
	}
	parts := in.parts()
	for name, document := range schemas.All() {
		if p := parts[name]; p != nil && document != nil {
			p.wanted, p.hasInts = true, r.Declaration().FollowsOr(declaredIntegers, program.DeclaredIntegers)
			if p.schema, _, err = r.Schema(document); err != nil {
				return nil, fmt.Errorf("request.schema.%s: %w", name, err)
			}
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

func (in *intake) read(ctx context.Context, x *exchange) (*value.Map, error) {
	request, err := in.readParts(ctx, x)
	if err != nil || len(in.details) == 0 && in.cookies.schema == nil {
		return request, err
	}
	request = request.Clone()
	for _, d := range in.details {
		request.Set(d.name, d.read(x, ctx))
	}
	if in.cookies.schema != nil {
		cookies, err := in.cookies.accept(ctx, x.server.ofText, x.cookieValues(ctx))
		if err != nil {
			return nil, err
		}
		request.Set("cookies", cookies)
	}
	return request, nil
}

func (in *intake) readParts(ctx context.Context, x *exchange) (_ *value.Map, err error) {
	var method, path, params, query, headers, body, ip any
	hasBody, ofText := in.takesBody && x.parse != nil, x.server.ofText
	if hasBody {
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
		params, err = in.params.accept(ctx, ofText, x.paramValues())
	}
	if err == nil && carriesBody(x.request.Method) {
		body, err = in.body.accept(ctx, x.server.ofBodies, body)
	}
	if err == nil && in.query.wanted {
		query, err = in.acceptQuery(ctx, x)
	}
	if err == nil && in.headers.wanted {
		headers, err = in.headers.accept(ctx, ofText, x.headerValues())
	}
	if hasBody || body != nil {
		return requestWithBody.Fill(method, path, params, query, headers, body, ip), err
	}
	return requestWithoutBody.Fill(method, path, params, query, headers, ip), err
}

func (in *intake) acceptQuery(ctx context.Context, x *exchange) (any, error) {
	fields, err := parseQuery(x.query)
	if err != nil {
		return nil, err
	}
	return in.query.accept(ctx, x.server.ofText, fields)
}

// accept checks a value, and fills its defaults.
func (p *part) accept(ctx context.Context, leniency schema.Leniency, v any) (any, error) {
	if p.schema == nil {
		return v, nil
	}
	charge := expr.Charge(ctx)
	accepted, err := p.schema.AcceptWith(leniency, v, charge)
	if err == nil && p.hasInts {
		return p.schema.DeclareNumbers(accepted, charge)
	}
	if violations, explained := errors.AsType[schema.Violations](err); explained {
		return nil, &invalidPart{location: p.name, violation: violations[0]}
	}
	return accepted, err
}
