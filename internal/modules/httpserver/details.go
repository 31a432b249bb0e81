package httpserver

import (
	"context"
	"net"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/internal/charset"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// detail is a field of `request` that older versions lack. An expression of any version may name it, but
// `request` as a whole has it only from a change on, since handlers may pass that on as it is.
type detail struct {
	name  string
	since kernel.Change
	read  func(*exchange, context.Context) any
}

var details = []detail{
	{"host", hostRouting, func(x *exchange, _ context.Context) any { return x.host() }},
	{"cookies", declaredCookies, (*exchange).cookieValues},
	{"tls", declaredCookies, (*exchange).tlsSession},
	{"clientCertificate", declaredCookies, (*exchange).clientCertificate},
	{"principal", knownCallers, (*exchange).caller},
}

// languageDetail is there only for the expressions that name it, because the response then varies by it.
var languageDetail = detail{name: "lang", read: func(x *exchange, _ context.Context) any { return x.language() }}

// host returns the host that the client asked for.
func (x *exchange) host() string {
	return bareHost(x.nearestForwarded("X-Forwarded-Host", x.request.Host))
}

// bareHost returns a host in lower case, without a port or a final dot.
func bareHost(host string) string {
	if _, port, err := net.SplitHostPort(host); err == nil {
		host = host[:len(host)-len(port)-1]
	}
	return strings.TrimSuffix(strings.ToLower(host), ".")
}

// cookieValues keeps the first cookie of each name, as it was sent. Package http would take its quotes
// off, and drop one that holds JSON.
func (x *exchange) cookieValues(context.Context) any {
	cookies := value.NewMap(0)
	for _, header := range x.request.Header["Cookie"] {
		for pair := range strings.SplitSeq(charset.Header(header), ";") {
			name, text, isPair := strings.Cut(pair, "=")
			if name = strings.Trim(name, " \t"); isPair && name != "" && !cookies.Has(name) {
				cookies.Set(name, strings.Trim(text, " \t"))
			}
		}
	}
	return cookies
}
