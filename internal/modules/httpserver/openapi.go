package httpserver

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// documentedRoute is an operation where it is mounted.
type documentedRoute struct {
	method, path string
	*operation
	access *access
}

// document describes the server's APIs. It is made anew for each reader, so that it takes no memory
// in between.
func (s *server) document(url string, routes []documentedRoute) *value.Map {
	schemas := newComponents(s.r.Program().Resolve)
	// What the author wrote comes first, so that its names stay its own.
	schemas.named = s.OpenAPI.Map("components").Map("schemas").Clone()
	security := s.OpenAPI.Map("components").Map("securitySchemes").Clone()
	paths := s.OpenAPI.Map("paths").Clone()
	for _, route := range routes {
		// The router has accepted this path.
		patterns, _ := parsePatterns(route.path)
		for i, p := range patterns {
			described := route.describe(schemas, p.params)
			route.access.describe(described, security)
			if i > 0 {
				described = described.Without("operationId")
			}
			item, method := paths.Map(p.template()), strings.ToLower(route.method)
			paths.Set(p.template(), item.With(method, described.Merge(item.Map(method))))
		}
	}
	if s.cors != nil && isOff(s.cors.HideOptionsRoute) {
		preflight := value.MapOf(strconv.Itoa(s.cors.OptionsSuccessStatus), value.MapOf("description", "CORS preflight"))
		paths.Set("/{*}", paths.Map("/{*}").With("options", value.MapOf("responses", preflight)))
	}
	version := "3.0.0"
	if slices.ContainsFunc(routes, func(route documentedRoute) bool { return route.method == "QUERY" }) {
		// No earlier version has that method.
		version = "3.2.0"
	}
	document := value.MapOf("openapi", version).Merge(s.OpenAPI)
	document.Set("components", s.OpenAPI.Map("components").With("schemas", schemas.named))
	if security.Len() > 0 {
		document.Map("components").Set("securitySchemes", security)
	}
	document.Set("paths", paths)
	if !document.Has("servers") {
		document.Set("servers", []any{value.MapOf("url", url)})
	}
	return document
}

func (route documentedRoute) describe(schemas *components, pathParams []string) *value.Map {
	described := value.NewMap(7)
	for _, field := range []string{"operationId", "summary", "tags", "description"} {
		setIfGiven(described, field, route.written.At(field))
	}
	request := route.written.Map("request").Map("schema")
	if body := request.Map("body"); body != nil {
		mediaType := "application/json"
		if route.intake.streamsBody {
			mediaType, body = "application/octet-stream", body.Merge(value.MapOf("type", "string", "format", "binary"))
		}
		requestBody := value.MapOf("content", value.MapOf(mediaType, schemas.media(body)), "required", true)
		setIfGiven(requestBody, "description", body.At("description"))
		described.Set("requestBody", requestBody)
	}
	parameters := slices.Concat(
		schemas.parameters("query", request.Map("query"), nil),
		schemas.parameters("path", request.Map("params"), pathParams),
		schemas.parameters("header", request.Map("headers"), nil),
		schemas.parameters("cookie", request.Map("cookies"), nil))
	if len(parameters) > 0 {
		described.Set("parameters", parameters)
	}
	described.Set("responses", schemas.responses(route.outcomes))
	return described
}

// parameters describes the properties of a schema. Those of a path are given by the path itself.
func (c *components) parameters(in string, document *value.Map, names []string) (parameters []any) {
	object := c.inline(document)
	if in != "path" {
		names = object.Map("properties").Keys()
	}
	for _, name := range names {
		property := cmp.Or(object.Map("properties").Map(name), value.MapOf("type", "string"))
		parameter := liftExamples(property.Without("description"))
		parameter.Set("in", in)
		parameter.Set("name", name)
		parameter.Set("required", in == "path" || slices.Contains(object.List("required"), any(name)))
		setIfGiven(parameter, "description", property.At("description"))
		parameters = append(parameters, parameter)
	}
	return parameters
}

// responses describes each status once. Of its entries, the first schema for each media type counts.
func (c *components) responses(outcomes httpdispatch.Outcomes) *value.Map {
	all := slices.Concat(outcomes.Returns, outcomes.Catches)
	slices.SortStableFunc(all, func(a, b httpdispatch.Outcome) int { return a.Status - b.Status })
	responses := value.NewMap(len(all))
	for _, outcome := range all {
		status := strconv.Itoa(outcome.Status)
		if !responses.Has(status) {
			responses.Set(status, value.MapOf("description", cmp.Or(http.StatusText(outcome.Status), "Status "+status)))
		}
		response := responses.Map(status)
		if outcome.SetsCookies() {
			response.Set("headers", value.MapOf("Set-Cookie", value.MapOf("schema", value.MapOf("type", "string"))))
		}
		for _, content := range outcome.Content {
			if response.Map("content").Map(content.MediaType).Len() > 0 {
				continue
			}
			media := value.NewMap(0)
			if content.Schema != nil {
				document, _ := content.Schema.Document().(*value.Map)
				media = c.media(document)
				setIfGiven(response, "description", document.At("description"))
			}
			response.Set("content", response.Map("content").With(content.MediaType, media))
		}
	}
	return responses
}

func (c *components) media(document *value.Map) *value.Map {
	return liftExamples(c.convert(schema.Root(document)))
}

// liftExamples wraps a converted schema as a parameter or a media type does, with its example beside it.
func liftExamples(converted *value.Map) *value.Map {
	wrapped := value.MapOf("schema", converted.Without("example"))
	setIfGiven(wrapped, "example", converted.At("example"))
	return wrapped
}

func setIfGiven(object *value.Map, key string, v any) {
	if v != nil {
		object.Set(key, v)
	}
}
