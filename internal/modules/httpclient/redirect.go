package httpclient

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/telo-operator/telo-operator/internal/modules/internal/redirect"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const maxRedirects = 5

// follow returns the first response that is not a redirect to follow. The caller closes the body.
func (c *call) follow(ctx context.Context, out outgoing) (*response, io.ReadCloser, error) {
	for followed := 0; ; followed++ {
		answer, body, err := c.exchange(ctx, out)
		if err != nil || !c.mayFollow(answer) {
			return answer, body, err
		}
		accepted, err := c.classify(ctx, "success", c.Success, answer, false)
		if accepted {
			return answer, body, nil
		}
		_ = body.Close()
		if err != nil {
			return nil, nil, err
		}
		if followed == maxRedirects {
			return nil, nil, fmt.Errorf("the request to %s was redirected more than %d times", displayed(c.url), maxRedirects)
		}
		if out, err = c.redirected(out, answer); err != nil {
			return nil, nil, err
		}
	}
}

func (c *call) mayFollow(answer *response) bool {
	if allowed := c.client.FollowRedirects; allowed != nil && !*allowed || answer.headers.Text("location") == "" {
		return false
	}
	return redirect.Is(answer.status)
}

func (c *call) redirected(out outgoing, answer *response) (outgoing, error) {
	to, err := resolve(out.url, answer.headers.Text("location"))
	if err != nil {
		return out, fmt.Errorf("cannot follow the redirect from %s: %w", displayed(out.url), err)
	}
	if redirect.BecomesGet(answer.status, out.method) {
		out.method, out.payload = http.MethodGet, nil
		out.headers = out.headers.Without(contentType, "content-length", "content-encoding")
	}
	if _, isSpent := out.payload.(*value.Stream); isSpent {
		return out, c.notReplayable()
	}
	if !redirect.IsSameSite(out.url, to) {
		out.headers = c.withoutCredentials(out)
	}
	out.url = to
	return out, nil
}

func (c *call) withoutCredentials(out outgoing) *value.Map {
	dropped := []string{"host"}
	for _, name := range out.headers.Keys() {
		if out.credentials.Has(name) || redirect.IsCredential(name, out.headers.Text(name), c.r.Secrets()) {
			dropped = append(dropped, name)
		}
	}
	return out.headers.Without(dropped...)
}
