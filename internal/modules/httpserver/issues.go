package httpserver

import (
	"net/http"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// invalidPart is the error for a part of a request that breaks its schema.
type invalidPart struct {
	location  string
	violation schema.Violation
}

func (p *invalidPart) Error() string { return p.location + p.violation.String() }

func (p *invalidPart) response(x *exchange) httpdispatch.Response {
	path, message := pathOf(p.violation), p.violation.Message
	if p.violation.Keyword == "required" {
		message = "is a required property"
	}
	if x.server.problems {
		issue := Issue("/"+p.location, p.violation)
		return x.coded(http.StatusBadRequest, fault.Throw(fault.InputInvalid, "%s", p.Error()).WithData(value.MapOf("issues", []any{issue})))
	}
	place := strings.Join(path, ".")
	if x.server.ofBodies == schema.Exact {
		place = program.DottedPath(path)
	}
	detail := value.MapOf("location", p.location, "path", place, "message", message)
	return httpdispatch.Plain(http.StatusBadRequest, value.MapOf(
		"error", "ValidationError", "message", "Request validation failed", "status", float64(http.StatusBadRequest), "details", []any{detail}))
}

// Issue returns a violation as a problem lists it, with its pointer after a prefix such as "/body".
func Issue(prefix string, v schema.Violation) *value.Map {
	keyword, params := issueOf(v)
	return value.MapOf("pointer", pointerTo(prefix, pathOf(v)), "keyword", keyword, "params", params)
}

// pathOf leads on to a property that is missing or unknown.
func pathOf(v schema.Violation) []string {
	if v.Keyword == "required" || v.Keyword == "additionalProperties" {
		return append(slices.Clone(v.Path), v.Property)
	}
	return v.Path
}

var pointerToken = strings.NewReplacer("~", "~0", "/", "~1")

func pointerTo(prefix string, path []string) string {
	var pointer strings.Builder
	pointer.WriteString(prefix)
	for _, name := range path {
		pointer.WriteString("/" + pointerToken.Replace(name))
	}
	return pointer.String()
}

var comparisons = map[string]string{"minimum": ">=", "maximum": "<=", "exclusiveMinimum": ">", "exclusiveMaximum": "<"}

// issueOf puts a violation into Telo's closed vocabulary, from which clients word their own messages.
func issueOf(v schema.Violation) (keyword string, params *value.Map) {
	switch v.Keyword {
	case "required":
		return v.Keyword, value.MapOf("missingProperty", v.Property)
	case "additionalProperties":
		return v.Keyword, value.MapOf("additionalProperty", v.Property)
	case "propertyNames":
		return v.Keyword, value.MapOf("propertyName", v.Property)
	case "type", "format", "pattern", "multipleOf":
		return v.Keyword, value.MapOf(v.Keyword, v.Wanted)
	case schema.URLKeyword:
		return "format", value.MapOf("format", schema.URLType)
	case "enum":
		return v.Keyword, value.MapOf("allowedValues", v.Wanted)
	case "const":
		return v.Keyword, value.MapOf("allowedValue", v.Wanted)
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		return v.Keyword, value.MapOf("comparison", comparisons[v.Keyword], "limit", v.Wanted)
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		return v.Keyword, value.MapOf("limit", v.Wanted)
	case "uniqueItems":
		return v.Keyword, value.MapOf("i", int64(v.Duplicates[1]), "j", int64(v.Duplicates[0]))
	}
	return "invalid", value.NewMap(0)
}
