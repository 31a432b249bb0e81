package javascript

import (
	"github.com/dop251/goja"
	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// parseURL is the host function behind URL. It returns the parts of an address, or null. The base may be empty.
func (e *engine) parseURL(address, base string) goja.Value {
	parsed, err := whatwg.ParseRef(base, address)
	if err != nil {
		return goja.Null()
	}
	return e.urlParts(parsed)
}

// changeURL returns the parts of an address after one of them has been set.
func (e *engine) changeURL(address, part, text string) goja.Value {
	parsed, err := whatwg.Parse(address)
	e.throwIf(err)
	map[string]func(string){
		"protocol": parsed.SetProtocol, "username": parsed.SetUsername, "password": parsed.SetPassword,
		"host": parsed.SetHost, "hostname": parsed.SetHostname, "port": parsed.SetPort,
		"pathname": parsed.SetPathname, "search": parsed.SetSearch, "hash": parsed.SetHash,
	}[part](text)
	return e.urlParts(parsed)
}

func (e *engine) urlParts(u *whatwg.Url) goja.Value {
	origin := "null"
	if u.IsSpecialScheme() && u.Scheme() != "file" {
		origin = u.Protocol() + "//" + u.Host()
	}
	return e.toJS(value.MapOf(
		"href", u.Href(false), "origin", origin, "protocol", u.Protocol(), "username", u.Username(), "password", u.Password(),
		"host", u.Host(), "hostname", u.Hostname(), "port", u.Port(), "pathname", u.Pathname(), "search", u.Search(), "hash", u.Hash(),
	))
}
