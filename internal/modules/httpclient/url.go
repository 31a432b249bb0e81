package httpclient

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/value"
)

var (
	absoluteURL = lazy.Regexp(`(?i)^https?://`)
	// unsafeInQuery is what a browser would escape, and net/url would send as it is.
	unsafeInQuery = lazy.Regexp(`[^!-~]|["<>]`)
)

// errInvalidURL stands for the parser's errors, which quote: a password with a slash in it, as a port.
var errInvalidURL = errors.New("the URL is invalid: check its host and port, and percent-encode its user, password and path")

// locate puts the base before a URL that is not absolute, with no doubled slash between them.
// What follows the base cannot change its host.
func locate(base, written string) (*url.URL, error) {
	if !absoluteURL().MatchString(written) {
		if hasPath := strings.Contains(absoluteURL().ReplaceAllString(base, ""), "/"); !hasPath && !strings.HasPrefix(written, "/") {
			base += "/"
		}
		if strings.HasSuffix(base, "/") {
			written = strings.TrimPrefix(written, "/")
		}
		written = base + written
	}
	if !absoluteURL().MatchString(written) {
		return nil, errors.New("`url` must start with http:// or https://, unless the client's `baseUrl` does")
	}
	return resolve(&url.URL{}, written)
}

// resolve reads a URL as a link on the page at from.
func resolve(from *url.URL, written string) (*url.URL, error) {
	resolved, err := from.Parse(strings.TrimSpace(written))
	if err != nil {
		return nil, errInvalidURL
	}
	if resolved.Host == "" || resolved.Scheme != "http" && resolved.Scheme != "https" {
		return nil, errors.New("the URL must be http:// or https://, with a host")
	}
	resolved.RawQuery = unsafeInQuery().ReplaceAllStringFunc(resolved.RawQuery, url.PathEscape)
	return resolved, nil
}

func withQuery(to *url.URL, query *value.Map) *url.URL {
	if query.Len() == 0 {
		return to
	}
	extended := *to
	if extended.RawQuery != "" {
		extended.RawQuery += "&"
	}
	extended.RawQuery += encodeForm(query)
	return &extended
}

// encodeForm keeps the order of the fields, which url.Values would sort.
func encodeForm(fields *value.Map) string {
	pairs := make([]string, 0, fields.Len())
	for name, text := range asTexts(fields, unchanged).All() {
		pairs = append(pairs, url.QueryEscape(name)+"="+url.QueryEscape(fmt.Sprint(text)))
	}
	return strings.Join(pairs, "&")
}

// displayed leaves out the parts of a URL that may hold credentials.
func displayed(u *url.URL) string { return u.Scheme + "://" + u.Host + u.EscapedPath() }
