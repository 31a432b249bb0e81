package javascript

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/internal/redirect"
)

const maxRedirects = 20

// follow sends a request, and treats redirects as fetch's option `redirect` says. Left to itself,
// net/http would turn a PUT or a DELETE into a GET, and tell another host the URL and most credentials.
func (s *script) follow(request *http.Request, mode string) (*http.Response, error) {
	client := http.Client{
		Transport:     s.transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	for followed := 0; ; followed++ {
		response, err := client.Do(request)
		if err != nil || mode == "manual" || !redirect.Is(response.StatusCode) || response.Header.Get("Location") == "" {
			return response, err
		}
		_ = response.Body.Close()
		if mode == "error" {
			return nil, errors.New("unexpected redirect")
		}
		if followed == maxRedirects {
			return nil, fmt.Errorf("more than %d redirects", maxRedirects)
		}
		if request, err = s.redirected(request, response); err != nil {
			return nil, err
		}
	}
}

// redirected returns the request that a redirect asks for.
func (s *script) redirected(request *http.Request, response *http.Response) (*http.Request, error) {
	to, err := response.Location()
	if err != nil {
		return nil, err
	}
	next := request.Clone(request.Context())
	next.URL, next.Host, next.Response = to, "", response
	switch {
	case redirect.BecomesGet(response.StatusCode, request.Method):
		next.Method, next.Body, next.GetBody, next.ContentLength = http.MethodGet, nil, nil, 0
		for _, name := range []string{"Content-Type", "Content-Encoding", "Content-Language", "Content-Location"} {
			next.Header.Del(name)
		}
	case request.GetBody != nil:
		if next.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	case request.Body != nil:
		return nil, errors.New("a redirect asks for the body again, and a stream can be sent only once")
	}
	if !redirect.IsSameSite(request.URL, to) {
		for name, texts := range next.Header {
			if redirect.IsCredential(name, strings.Join(texts, ","), s.resource.Secrets()) {
				delete(next.Header, name)
			}
		}
	}
	return next, nil
}
