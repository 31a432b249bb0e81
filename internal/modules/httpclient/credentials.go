package httpclient

import (
	"context"
	"encoding/base64"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// fixedCredential grants every request the same, also after a 401.
type fixedCredential struct {
	kernel.NoInit
	r       *kernel.Resource
	granted *value.Map
	// required are the fields that may not be empty, and public those that expressions can read.
	required, public []string
}

func (c *fixedCredential) Invoke(context.Context, *value.Map) (any, error) {
	// An unset variable would otherwise show as the server's 401. It fails the call and not the boot,
	// because an application may have no use for one of its clients.
	for _, field := range c.required {
		if strings.TrimSpace(c.r.Config().Text(field)) == "" {
			return nil, fault.Throw("ERR_INVALID_CREDENTIAL", "%s '%s': `%s` is empty", c.r.Declaration().KindName, c.r.Name(), field)
		}
	}
	return c.granted, nil
}

func (c *fixedCredential) Snapshot() (*value.Map, error) {
	published := value.NewMap(len(c.public))
	for _, field := range c.public {
		published.Set(field, c.r.Config().Text(field))
	}
	return published, nil
}

func inHeader(name, text string) *value.Map {
	return value.MapOf("headers", value.MapOf(strings.ToLower(name), text))
}

func newBearerToken(_ context.Context, r *kernel.Resource, config struct{ Token, Scheme string }) (kernel.Instance, error) {
	granted := inHeader("Authorization", config.Scheme+" "+strings.TrimSpace(config.Token))
	return &fixedCredential{r: r, granted: granted, required: []string{"token"}, public: []string{"scheme"}}, nil
}

func newAPIKeyHeader(_ context.Context, r *kernel.Resource, config struct{ Header, Key, Prefix string }) (kernel.Instance, error) {
	granted := inHeader(config.Header, config.Prefix+config.Key)
	return &fixedCredential{r: r, granted: granted, required: []string{"header", "key"}, public: []string{"header"}}, nil
}

func newQueryKey(_ context.Context, r *kernel.Resource, config struct{ Parameter, Key string }) (kernel.Instance, error) {
	granted := value.MapOf("query", value.MapOf(config.Parameter, config.Key))
	return &fixedCredential{r: r, granted: granted, required: []string{"parameter", "key"}, public: []string{"parameter"}}, nil
}

func newBasicAuth(_ context.Context, r *kernel.Resource, config struct{ Username, Password string }) (kernel.Instance, error) {
	pair := config.Username + ":" + config.Password
	encoded := base64.StdEncoding.EncodeToString([]byte(pair))
	if r.Secrets().Text(pair) != pair {
		r.Secrets().Add(encoded)
	}
	return &fixedCredential{r: r, granted: inHeader("Authorization", "Basic "+encoded), required: []string{"username"}}, nil
}
