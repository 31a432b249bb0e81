package httpserver

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"path"

	"go.yaml.in/yaml/v4"

	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type referenceConfig struct{ Title, Theme string }

type reference struct {
	kernel.NoInit
	referenceConfig
	// implied is set for the one that old versions of the server mount by themselves.
	implied bool
}

func newReference(_ context.Context, _ *kernel.Resource, config referenceConfig) (kernel.Instance, error) {
	return &reference{referenceConfig: config}, nil
}

func (r *reference) attach(at *mountPoint) error {
	if at.server.OpenAPI == nil {
		return errors.New("the server declares no `openapi:` block, so there is nothing to show; add `openapi.info` to it")
	}
	add := func(target string, serve func(context.Context, *exchange) error) error {
		return at.add(http.MethodGet, at.prefix+target, route{serve: serve, yields: r.implied})
	}
	err := cmp.Or(
		add("/", rendered("text/html; charset=utf-8", r.page)),
		add("/openapi.json", rendered("application/json; charset=utf-8", (*value.Map).MarshalJSON)),
		add("/openapi.yaml", rendered("application/yaml", asYAML)))
	if err != nil || at.prefix == "" {
		return err
	}
	// The page's links are relative. So is this one, which holds behind a proxy that adds a prefix.
	return add("", func(ctx context.Context, x *exchange) error {
		location := value.MapOf("Location", "./"+path.Base(x.path)+"/")
		return x.send(ctx, httpdispatch.Response{Status: http.StatusMovedPermanently, Headers: location})
	})
}

// rendered serves one form of the server's OpenAPI document.
func rendered(contentType string, render func(document *value.Map) ([]byte, error)) func(context.Context, *exchange) error {
	return func(ctx context.Context, x *exchange) error {
		body, err := render(x.server.document(x.publicURL(), x.server.hosts.documented(x.host())))
		if err != nil {
			return err
		}
		return x.send(ctx, httpdispatch.Response{Status: http.StatusOK, ContentType: contentType, Body: body})
	}
}

// publicURL is what the OpenAPI document gives as its server.
func (x *exchange) publicURL() string {
	s := x.server
	if s.BaseURL == "" && (s.TrustForwardedHeaders || s.proxies > 0 && s.r.Follows(hostRouting)) {
		return x.origin()
	}
	return cmp.Or(s.BaseURL, "/")
}

// asYAML goes by way of JSON, which is YAML already, to keep the order of keys.
func asYAML(document *value.Map) ([]byte, error) {
	text, err := document.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil {
		return nil, err
	}
	clearStyles(&root)
	return yaml.Marshal(&root)
}

func clearStyles(node *yaml.Node) {
	node.Style = 0
	for _, child := range node.Content {
		clearStyles(child)
	}
}
