// Package redirect has the rules by which the modules' HTTP clients follow a redirect.
package redirect

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel"
)

// credentialName matches the headers that carry credentials by custom, such as x-api-key.
var credentialName = lazy.Regexp(`(?i)auth|cookie|token|secret|password|signature|session|api-?key|(access|subscription)-key`)

// Is reports whether a status sends the client to the response's Location.
func Is(status int) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return true
	}
	return false
}

// BecomesGet follows RFC 9110, 15.4. A 303 says that the work is done, and where its result is.
func BecomesGet(status int, method string) bool {
	if status == http.StatusSeeOther {
		return method != http.MethodHead
	}
	return method == http.MethodPost && (status == http.StatusMovedPermanently || status == http.StatusFound)
}

// IsSameSite holds for the same host and port, unless the connection would lose its encryption.
func IsSameSite(from, to *url.URL) bool {
	return strings.EqualFold(from.Host, to.Host) && (from.Scheme == to.Scheme || to.Scheme == "https")
}

// IsCredential reports whether a header must not go to another site, by its name or because it holds a secret.
func IsCredential(name, text string, secrets *kernel.Redactor) bool {
	return credentialName().MatchString(name) || secrets.Text(text) != text
}
