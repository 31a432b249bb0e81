package analysis

import (
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// This file holds what the flow pass knows of the standard modules beyond their annotations. The result
// of any other kind, such as a script, holds nothing from outside as far as the pass can tell.

// requestSchema is where the context of a route takes `request` from.
const requestSchema = "request/schema"

// outcome is what one call has made of a resource's configuration.
type outcome struct {
	config, inputs, steps *expr.Taint
	// called is the result of the resource that it calls in turn.
	called *expr.Taint
}

func mapOf(name string, field *expr.Taint) *expr.Taint {
	return expr.MapTaint(map[string]*expr.Taint{name: field})
}

// isOneOf reports whether the instance has one of the built-in kinds, written as module/Kind.
func (i *instance) isOneOf(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return i.Kind.Is("builtin." + name) })
}

// request describes what a route gets, once its schemas have passed it.
func (v visit) request(route *place) *expr.Taint {
	parts := map[string]*expr.Taint{}
	validation := expr.Validation{DeclaresIntegers: declaresIntegers(route)}
	for _, name := range []string{"path", "ip", "params", "query", "headers", "body", "cookies", "host", "clientCertificate"} {
		part := expr.RequestTaint(expr.Origin{Name: "request." + name, At: route.position()})
		document := route.at("request", "schema", name).value
		if name == "headers" {
			document = v.withLowerNames(asMap(document))
		}
		if name == "body" && v.parsesBodies {
			part = part.Reshaped()
		}
		parts[name] = v.narrow(part, program.ExpandShorthand(document), validation)
	}
	return expr.MapTaint(parts)
}

// declaresIntegers reports whether the integers of a route's request are CEL ints. A built-in kind says
// from which version of its module they are.
func declaresIntegers(route *place) bool {
	if since := route.at("request").annotationText("x-telo-integers-since"); since != "" && route.owner.Kind.Module.Builtin != nil {
		return route.owner.FollowsOr(program.Since(since), program.DeclaredIntegers)
	}
	return route.owner.module().Speaks(program.DeclaredIntegers)
}

// withLowerNames spells the properties of a schema, or of the type that it names, as a request has its headers.
func (v visit) withLowerNames(document *value.Map) *value.Map {
	if named, found := schema.Root(document).Follow(v.program.Resolve); found && document.Len() == 1 {
		document = named.Node
	}
	properties := value.NewMap(0)
	for name, property := range document.Map("properties").All() {
		properties.Set(strings.ToLower(name), property)
	}
	return document.With("properties", properties)
}

// isParser tells a reference that is called with the text of a request's body.
func isParser(ref *place) bool { return dispatchAt(ref).only(useInbound) && inputsOf(ref) == nil }

// inputsFor describes what the target of a reference is called with.
func (v visit) inputsFor(ref *place, scope expr.TaintScope) *expr.Taint {
	written := inputsOf(ref)
	switch own := scope.Get("inputs"); {
	case v.in.isOneOf("idempotency/Once", "lease/Critical"):
		return own.Field("inputs")
	case v.in.isOneOf("cache/View", "run/Detach"):
		return own
	case isParser(ref):
		return mapOf("body", expr.RequestTaint(expr.Origin{Name: "request.body", At: ref.position()}).Reshaped())
	case written == nil:
		return nil
	case written.value == nil && dispatchAt(ref).only(useInbound):
		return mapOf("request", v.enter(written, scope).Get("request"))
	}
	return v.value(written, scope)
}

func (v visit) resultOf(o outcome) *expr.Taint {
	outputs := o.steps
	if v.in.config.object().Has("outputs") {
		outputs = o.config.Field("outputs")
	}
	switch field := o.config.Field; {
	case v.in.isOneOf("telo/Value"):
		return field("value")
	case v.in.isOneOf("run/Choice"):
		return expr.Either(field("choices").Member().Field("value"), field("default").Field("value"))
	case v.in.isOneOf("telo/Sequence", "run/Loop"):
		return outputs
	case v.in.isOneOf("run/Projection"):
		return expr.ListTaint(outputs)
	case v.in.isOneOf("sql/Transaction"):
		return o.called
	case v.in.isOneOf("idempotency/Once", "lease/Critical"):
		return mapOf("result", o.called)
	case v.in.isOneOf("cache/View"):
		return mapOf("value", o.called)
	case v.in.isOneOf("collection/Sort", "collection/Distinct"):
		return mapOf("items", field("collection"))
	case v.in.isOneOf("collection/Chunk"):
		return mapOf("chunks", expr.ListTaint(field("collection")))
	case v.in.isOneOf("collection/GroupBy"):
		return mapOf("rows", expr.ListTaint(expr.Either(field("key"), field("aggregate"))))
	case v.in.isOneOf("collection/Join"):
		return mapOf("rows", expr.ListTaint(field("select")))
	case v.in.isOneOf("collection/Summarize"):
		return mapOf("summary", field("aggregate"))
	case v.in.isOneOf("collection/Fold"):
		return expr.Either(field("initial"), field("accumulate"), field("value")).Reshaped()
	case v.in.isOneOf("codec/Decoder", "yaml/Parse", "multipart/Decoder", "multipart/Reader", "stream/Collect"):
		return o.inputs.Reshaped()
	}
	return nil
}
