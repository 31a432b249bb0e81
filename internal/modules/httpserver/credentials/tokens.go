package credentials

import (
	"context"
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func token(text, scheme string) *value.Map {
	return value.MapOf("type", "token", "token", text, "scheme", scheme)
}

// isRepeated goes by how the values of a repeated header are joined.
func isRepeated(header string) bool { return strings.Contains(header, ", ") }

// authorization returns the scheme as it is listed, or "" if the header has another.
func authorization(asked request, schemes []string) (scheme, credential string, _ error) {
	named, credential, _ := strings.Cut(asked.Headers.Text("authorization"), " ")
	listed := slices.IndexFunc(schemes, func(scheme string) bool { return strings.EqualFold(scheme, named) })
	if listed < 0 {
		return "", "", nil
	}
	if credential = strings.TrimLeft(credential, " "); credential == "" || strings.ContainsAny(credential, " \t") {
		return "", "", malformed("the header Authorization must have one word after %s", schemes[listed])
	}
	return schemes[listed], credential, nil
}

func bearerMethod(schemes []string, method string) any {
	if slices.ContainsFunc(schemes, func(scheme string) bool { return strings.EqualFold(scheme, "Bearer") }) {
		return method
	}
	return nil
}

// FromAuthorization is the controller of that kind.
var FromAuthorization = kernel.Configured(func(_ context.Context, _ *kernel.Resource, config struct{ Schemes []string }) (kernel.Instance, error) {
	find := func(_ context.Context, asked request) (*value.Map, error) {
		scheme, credential, err := authorization(asked, config.Schemes)
		if scheme == "" {
			return nil, err
		}
		return token(credential, scheme), nil
	}
	described := value.MapOf("type", "http", "scheme", strings.ToLower(config.Schemes[0]))
	return newSource(find, config.Schemes, "bearerMethod", bearerMethod(config.Schemes, "header"), "openapi", described), nil
})

// FromBasic is the controller of that kind.
func FromBasic(context.Context, *kernel.Resource) (kernel.Instance, error) {
	schemes := []string{"Basic"}
	return newSource(func(_ context.Context, asked request) (*value.Map, error) {
		scheme, credential, err := authorization(asked, schemes)
		if scheme == "" {
			return nil, err
		}
		pair, err := base64.StdEncoding.DecodeString(credential)
		name, password, isPair := strings.Cut(string(pair), ":")
		if err != nil || !isPair || !utf8.Valid(pair) {
			return nil, malformed("the credentials are not a name and a password in UTF-8 and base64")
		}
		return value.MapOf("type", "basic", "username", name, "password", password), nil
	}, schemes, "openapi", value.MapOf("type", "http", "scheme", "basic")), nil
}

type headerConfig struct {
	Header, Scheme string
}

// read returns "" if the header is absent.
func (c headerConfig) read(asked request) (string, error) {
	name := strings.ToLower(c.Header)
	text := asked.Headers.Text(name)
	if asked.Headers.Has(name) && (text == "" || isRepeated(text)) {
		return "", malformed("the header %s is empty or repeated", c.Header)
	}
	return text, nil
}

// FromHeader is the controller of that kind.
var FromHeader = kernel.Configured(func(_ context.Context, _ *kernel.Resource, config headerConfig) (kernel.Instance, error) {
	return newSource(func(_ context.Context, asked request) (*value.Map, error) {
		text, err := config.read(asked)
		if text == "" {
			return nil, err
		}
		return token(text, config.Scheme), nil
	}, []string{config.Scheme}, "openapi", inPlace("header", config.Header)), nil
})

// FromQuery is the controller of that kind.
var FromQuery = kernel.Configured(func(_ context.Context, _ *kernel.Resource, config struct{ Parameter, Scheme string }) (kernel.Instance, error) {
	schemes := []string{config.Scheme}
	return newSource(func(_ context.Context, asked request) (*value.Map, error) {
		if !asked.Query.Has(config.Parameter) {
			return nil, nil
		}
		// A repeated parameter is a list.
		text := asked.Query.Text(config.Parameter)
		if text == "" {
			return nil, malformed("the parameter %s is empty or repeated", config.Parameter)
		}
		return token(text, config.Scheme), nil
	}, schemes, "bearerMethod", bearerMethod(schemes, "query"), "openapi", inPlace("query", config.Parameter)), nil
})

type cookieConfig struct {
	Cookie         *kernel.Ref
	Scheme         string
	TrustedOrigins []string
}

// FromCookie is the controller of that kind.
var FromCookie = kernel.Configured(func(_ context.Context, _ *kernel.Resource, config cookieConfig) (kernel.Instance, error) {
	cookie, err := kernel.As[kernel.Snapshotter](config.Cookie)
	if err != nil {
		return nil, err
	}
	declared, err := cookie.Snapshot()
	name := declared.Text("name")
	return newSource(func(_ context.Context, asked request) (*value.Map, error) {
		// A cookie that was cleared may come back empty.
		if text := asked.Cookies.Text(name); text != "" {
			return token(text, config.Scheme), nil
		}
		return nil, nil
	}, []string{config.Scheme}, "originCheck", value.MapOf("trustedOrigins", value.List(config.TrustedOrigins)), "openapi", inPlace("cookie", name)), err
})
