package expr_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func sampleEnv(t *testing.T) expr.Env {
	t.Helper()
	typed := func(schema string) expr.Type { return expr.Type{Schema: fromJSON(t, schema)} }
	ports := typed(`{"properties": {"http": {"x-telo-type": "Telo.TcpPort"}, "dns": {"x-telo-type": "Telo.UdpPort"}}}`)
	ports.TypedFields = true
	user := typed(`{"properties": {"id": {"type": "string"}}, "additionalProperties": false}`)
	return expr.Env{
		Resolve: func(ref string) (any, bool) { return user.Schema, ref == "telo://Users/User" },
		Variables: map[string]expr.Type{
			"anything": {},
			"index":    typed(`{"type": "integer"}`),
			"label":    typed(`{"type": "string"}`),
			"ports":    ports,
			"steps":    {Schema: value.MapOf("properties", value.MapOf("load", user))},
			"error":    typed(`{"type": ["object", "null"], "properties": {"code": {"type": "string"}}}`),
			"inputs": typed(`{"type": "object", "$defs": {"a/b": {"properties": {"n": {}}, "additionalProperties": false}}, "properties": {
				"amount": {"type": "number"},
				"open": {"properties": {}, "additionalProperties": true},
				"body": {"x-telo-type": {"name": "Telo.Stream", "of": "Telo.Bytes"}},
				"lines": {"type": "array", "items": {"$ref": "#/$defs/a~1b"}},
				"loop": {"$ref": "#/properties/loop"},
				"user": {"$ref": "telo://Users/User"}}}`),
		},
	}
}

func TestCheckAccepts(t *testing.T) {
	for _, source := range []string{
		"inputs.amount + 1", "inputs.open.a.b", "inputs.body", "inputs.loop.x", "inputs.?other.x.orValue(1)", "inputs[label].x",
		"inputs.lines.map(inputs, inputs.n)", "inputs.lines.exists(l, has(l.m))", "steps.load.id", "anything.a[0] * anything",
		"error != null && error.code == 'x'", "error == null || error.code == 'x'", "null == error ? '' : error.code",
		"!(error == null || index > 0) ? error.code : ''", "error.?code", "type(label) == string", "index > 1.5",
		"[1, 'a'].map(x, x + 1)", "cel.bind(n, index + 1, n * 2)", "index > 0 ? label : anything", "string(ports.http)",
	} {
		_, problems := compile(t, source).Check(sampleEnv(t))
		assert.Empty(t, problems, source)
	}
}

func TestCheckReports(t *testing.T) {
	for _, c := range []struct {
		source string
		want   expr.Problem
	}{
		{"1 + inputs.amont", expr.Problem{Code: expr.CodeUnknownField, Message: "'inputs.amont' is not defined", Fix: "1 + inputs.amount", MayRun: true}},
		{"lable", expr.Problem{Code: expr.CodeUnknownField, Message: "did you mean 'label'?", Fix: "label"}},
		{"has(steps.load.email)", expr.Problem{Code: expr.CodeUnknownField, Message: "(available: id)", MayRun: true}},
		{"inputs.body.length", expr.Problem{Code: expr.CodeUnknownField, Message: "'inputs.body' yields a stream"}},
		{"inputs.user.email", expr.Problem{Code: expr.CodeUnknownField, Message: "'inputs.user.email'", Unseen: true}},
		{"inputs.lines.map(l, l.sku)", expr.Problem{Code: expr.CodeUnknownField, Message: "'l.sku'", Unseen: true}},
		{"error.code", expr.Problem{Code: expr.CodeNullableAccess, Message: "'error' may be null", MayRun: true}},
		{"error != null || error.code == ''", expr.Problem{Code: expr.CodeNullableAccess, Message: "may be null", MayRun: true}},
		{"(error != null && true) ? '' : error.code", expr.Problem{Code: expr.CodeNullableAccess, Message: "may be null", MayRun: true}},
		{"ports.grpc", expr.Problem{Code: expr.CodeTypeError, Message: "No such key: grpc"}},
		{"(index * 1.5) + 1", expr.Problem{Code: expr.CodeTypeError, Message: "no such overload: int * double"}},
		{"range(3).map(i, i + 0.5)", expr.Problem{Code: expr.CodeTypeError, Message: "int + double"}},
		{"label == 1", expr.Problem{Code: expr.CodeTypeError, Message: "string == int", MayRun: true}},
		{"label ? 1 : 2", expr.Problem{Code: expr.CodeTypeError, Message: "must be bool"}},
		{"true ? 1 : label", expr.Problem{Code: expr.CodeTypeError, Message: "same type", MayRun: true}},
		{"label.length", expr.Problem{Code: expr.CodeTypeError, Message: "cannot index 'label'"}},
		{"upper(index)", expr.Problem{Code: expr.CodeTypeError, Message: "'upper(int)'; the signatures are: upper(string): string"}},
		{"label.orValue('')", expr.Problem{Code: expr.CodeTypeError, Message: "must be optional"}},
		{"uuid()", expr.Problem{Code: expr.CodeUnknownFunction, Message: "`uuidv1` or `uuidv4` or `uuidv6` or `uuidv7`"}},
		{"label.startWith('a')", expr.Problem{Code: expr.CodeUnknownFunction, Message: "there is no method `startWith`", Fix: "label.startsWith('a')"}},
		{"!startsWith(label + 'x', 'a')", expr.Problem{Code: expr.CodeWrongCallForm, Message: "is a method", Fix: "!(label + 'x').startsWith('a')"}},
		{"label.replace('a', \"'\")", expr.Problem{Code: expr.CodeWrongCallForm, Message: "is a global function", Fix: "replace(label, 'a', \"'\")"}},
	} {
		_, problems := compile(t, c.source).Check(sampleEnv(t))
		require.Len(t, problems, 1, c.source)
		assert.Contains(t, problems[0].Message, c.want.Message, c.source)
		problems[0].Message, problems[0].Subject = c.want.Message, ""
		assert.Equal(t, c.want, problems[0], c.source)
	}
}

func TestFit(t *testing.T) {
	for _, c := range []struct{ source, field, code string }{
		{"index + 1", `{"type": "number"}`, ""},
		{"anything", `{"type": "boolean"}`, ""},
		{"inputs.amount", `{"type": "integer"}`, ""},
		{"label", `{"anyOf": [{"type": "integer"}, {"type": "string"}]}`, ""},
		{"bytes(label)", `{"type": "object", "x-telo-type": "Telo.Bytes"}`, ""},
		{"ports.http", `{"type": "integer"}`, ""},
		{"8080", `{"type": "integer", "x-telo-type": "Telo.TcpPort"}`, ""},
		{"inputs.body", `{"x-telo-type": "Telo.Stream"}`, ""},
		{"inputs.user", `{"$ref": "telo://Users/User"}`, ""},
		{"1.5", `{"type": "integer"}`, expr.CodeTypeError},
		{"label", `{"type": ["integer", "null"]}`, expr.CodeTypeError},
		{"ports.dns", `{"type": "integer", "x-telo-type": "Telo.TcpPort"}`, expr.CodeTypeError},
		{"inputs.amount", `{"type": "string"}`, expr.CodeTypeArgumentMismatch},
		{"inputs.body", `{"x-telo-type": {"name": "Telo.Stream", "of": {"type": "string"}}}`, expr.CodeTypeArgumentMismatch},
		{"inputs.user", `{"required": ["email"]}`, expr.CodeTypeArgumentMismatch},
	} {
		env := sampleEnv(t)
		result, problems := compile(t, c.source).Check(env)
		require.Empty(t, problems, c.source)
		var codes []string
		for _, problem := range result.Fit(expr.Type{Schema: fromJSON(t, c.field)}, env) {
			codes = append(codes, problem.Code)
		}
		assert.Equal(t, c.code, strings.Join(codes, ""), "%s into %s", c.source, c.field)
	}
}

func TestCheckCondition(t *testing.T) {
	env := expr.Env{Variables: map[string]expr.Type{"this": {}}}
	assert.Empty(t, expr.CheckCondition("this.from < this.to", env))
	for source, code := range map[string]string{"this.a <": expr.CodeSyntaxError, "size(this)": expr.CodeTypeError, "self.ok": expr.CodeUnknownField} {
		problems := expr.CheckCondition(source, env)
		require.Len(t, problems, 1, source)
		assert.Equal(t, code, problems[0].Code, source)
	}
}
