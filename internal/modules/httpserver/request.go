package httpserver

import (
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/internal/modules/internal/charset"
	"github.com/telo-operator/telo-operator/kernel/value"
)

var errBadURL = &refusal{http.StatusBadRequest, "FST_ERR_BAD_URL", "The URL is not valid UTF-8"}

func (x *exchange) paramValues() *value.Map {
	if x.route == nil {
		return value.MapOf("*", unescapePath(strings.TrimPrefix(x.path, "/")))
	}
	params := value.NewMap(len(x.params))
	for i, text := range x.params {
		params.Set(x.route.params[i], text)
	}
	return params
}

// parseQuery keeps the order of names, which url.ParseQuery loses, and makes a list of a repeated one.
func parseQuery(query string) (*value.Map, error) {
	fields := value.NewMap(strings.Count(query, "&") + 1)
	for pair := range strings.SplitSeq(query, "&") {
		if pair == "" {
			continue
		}
		name, text, _ := strings.Cut(pair, "=")
		name, text = unescapeQuery(name), unescapeQuery(text)
		if !utf8.ValidString(name) || !utf8.ValidString(text) {
			return nil, errBadURL
		}
		switch earlier := fields.At(name).(type) {
		case nil:
			fields.Set(name, text)
		case []any:
			fields.Set(name, append(earlier, text))
		default:
			fields.Set(name, []any{earlier, text})
		}
	}
	return fields, nil
}

// unescapeQuery leaves as it is a percent sign that begins no escape.
func unescapeQuery(escaped string) string {
	text, err := url.QueryUnescape(escaped)
	if err != nil {
		return queryEscape().ReplaceAllStringFunc(escaped, unescapeQuery)
	}
	return text
}

var queryEscape = lazy.Regexp(`\+|%[[:xdigit:]]{2}`)

// headerValues has names in lower case: host, then the others in alphabetical order.
func (x *exchange) headerValues() *value.Map {
	headers := value.NewMap(len(x.request.Header) + 1)
	headers.Set("host", x.request.Host)
	for _, name := range slices.Sorted(maps.Keys(x.request.Header)) {
		separator := ", "
		if name == "Cookie" {
			separator = "; "
		}
		headers.Set(strings.ToLower(name), charset.Header(strings.Join(x.request.Header[name], separator)))
	}
	if len(x.request.TransferEncoding) > 0 {
		headers.Set("transfer-encoding", strings.Join(x.request.TransferEncoding, ", "))
	}
	return headers
}

// clientAddress goes back through X-Forwarded-For, one entry for each proxy that is believed.
func (x *exchange) clientAddress() string {
	if x.server.proxies > 0 {
		if hops := x.forwarded("X-Forwarded-For"); len(hops) > 0 {
			return hops[max(0, len(hops)-x.server.proxies)]
		}
	}
	host, _, _ := net.SplitHostPort(x.request.RemoteAddr)
	return host
}

// origin returns the scheme and host that the client used.
func (x *exchange) origin() string {
	return x.nearestForwarded("X-Forwarded-Proto", x.server.scheme()) + "://" + x.nearestForwarded("X-Forwarded-Host", x.request.Host)
}

// nearestForwarded returns what the last proxy says in a header, if proxies are believed.
func (x *exchange) nearestForwarded(header, direct string) string {
	if x.server.proxies > 0 {
		if hops := x.forwarded(header); len(hops) > 0 {
			return hops[len(hops)-1]
		}
	}
	return direct
}

func (x *exchange) forwarded(header string) []string {
	return strings.FieldsFunc(charset.Header(x.header(header)), func(r rune) bool { return r == ',' || r == ' ' })
}
