package httpclient

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/value"
)

const maxRedirects = 5

// credentialName matches the headers that carry credentials by custom, such as x-api-key.
var credentialName = regexp.MustCompile(`auth|cookie|token|secret|password|signature|session|api-?key|(access|subscription)-key`)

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
	switch answer.status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return true
	}
	return false
}

// becomesGet follows RFC 9110, 15.4. A 303 says that the work is done, and where its result is.
func becomesGet(status int, method string) bool {
	if status == http.StatusSeeOther {
		return method != http.MethodHead
	}
	return method == http.MethodPost && (status == http.StatusMovedPermanently || status == http.StatusFound)
}

func (c *call) redirected(out outgoing, answer *response) (outgoing, error) {
	to, err := resolve(out.url, answer.headers.Text("location"))
	if err != nil {
		return out, fmt.Errorf("cannot follow the redirect from %s: %w", displayed(out.url), err)
	}
	if becomesGet(answer.status, out.method) {
		out.method, out.payload = http.MethodGet, nil
		out.headers = out.headers.Without(contentType, "content-length", "content-encoding")
	}
	if _, isSpent := out.payload.(*value.Stream); isSpent {
		return out, c.notReplayable()
	}
	if !isSameSite(out.url, to) {
		out.headers = c.withoutCredentials(out)
	}
	out.url = to
	return out, nil
}

// isSameSite holds for the same host and port, unless the connection would lose its encryption.
func isSameSite(from, to *url.URL) bool {
	return strings.EqualFold(from.Host, to.Host) && (from.Scheme == to.Scheme || to.Scheme == "https")
}

func (c *call) withoutCredentials(out outgoing) *value.Map {
	dropped := []string{"host"}
	for _, name := range out.headers.Keys() {
		text := out.headers.Text(name)
		if out.credentials.Has(name) || credentialName.MatchString(name) || c.r.Secrets().Text(text) != text {
			dropped = append(dropped, name)
		}
	}
	return out.headers.Without(dropped...)
}
