package value

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
)

// URL is a Telo.Url: an absolute address that may hold credentials. Expressions read its members as
// fields. No error of this file quotes its input, which may hold a password.
type URL struct {
	members *Map
	text    string
}

// URLMembers names the members that a URL may have, in their order.
var URLMembers = []string{"scheme", "host", "port", "user", "password", "path", "query"}

// String returns the one text that all spellings of the URL share, with its password.
func (u *URL) String() string { return u.text }

// Members returns those of URLMembers that the URL has, unescaped. The port is an int64.
func (u *URL) Members() *Map { return u.members }

// Scheme returns the scheme, in lower case.
func (u *URL) Scheme() string { return u.members.Text("scheme") }

// HasPassword reports whether the URL is a secret.
func (u *URL) HasPassword() bool { return u.members.Has("password") }

func (u *URL) Field(name string) (any, bool, error) {
	member, found := u.members.Get(name)
	return member, found, nil
}

func (u *URL) Fields() (*Map, error) { return u.members, nil }

// MarshalText lets a URL pass through encoding/json and log/slog as its text.
func (u *URL) MarshalText() ([]byte, error) { return []byte(u.text), nil }

// AsURL returns a URL as it is, and reads one from its text or from a map of its members.
func AsURL(v any) (*URL, error) {
	switch v := v.(type) {
	case *URL:
		return v, nil
	case *Map:
		return composeURL(v)
	case string:
		members, err := splitURL(v)
		if err != nil {
			return nil, err
		}
		return composeURL(members)
	}
	return nil, fmt.Errorf("it is neither text nor an object of members, but %s", TypeName(v))
}

var (
	schemeSyntax = lazy.Regexp(`^[A-Za-z][A-Za-z0-9+.-]*$`)

	errURLPort = errors.New("its port must be a whole number from 1 to 65535")
	errURLIPv6 = errors.New("a host with ':' or in brackets must be an IPv6 address")
)

// splitURL follows RFC 3986. net/url is more lenient, and cannot tell an empty host from none.
func splitURL(text string) (*Map, error) {
	scheme, rest, found := strings.Cut(text, ":")
	switch {
	case !found || !schemeSyntax().MatchString(scheme):
		return nil, errors.New("it must start with a scheme, such as 'https:'")
	case strings.Contains(rest, "#"):
		return nil, errors.New("it may not have a fragment; write a '#' that belongs to a part as %23")
	}
	parts := urlParts{members: MapOf("scheme", scheme)}
	path, query, _ := strings.Cut(rest, "?")
	if authority, hasAuthority := strings.CutPrefix(path, "//"); hasAuthority {
		authority, _, _ = strings.Cut(authority, "/")
		path = path[len("//")+len(authority):]
		parts.readAuthority(authority)
	}
	parts.members.Set("path", parts.unescape("path", path, ":@/"))
	parts.readQuery(query)
	return parts.members, parts.err
}

// urlParts collects the members of a URL's text, and the first mistake in it.
type urlParts struct {
	members *Map
	err     error
}

func (p *urlParts) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// unescape decodes a part, in which the given delimiters may stand bare.
func (p *urlParts) unescape(part, text, delimiters string) string {
	isForeign := func(r rune) bool { return !isUnreserved(r) && !strings.ContainsRune("%!$&'()*+,;="+delimiters, r) }
	plain, err := url.PathUnescape(text)
	if err != nil || strings.ContainsFunc(text, isForeign) || !utf8.ValidString(plain) {
		p.fail(fmt.Errorf("its %s has a broken escape, or a character that needs one", part))
	}
	return plain
}

func (p *urlParts) readAuthority(authority string) {
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		user, password, hasPassword := strings.Cut(authority[:at], ":")
		p.members.Set("user", p.unescape("user", user, ""))
		if hasPassword {
			p.members.Set("password", p.unescape("password", password, ":"))
		}
		authority = authority[at+1:]
	}
	host, port, _ := strings.Cut(authority, ":")
	if bracketed, isBracketed := strings.CutPrefix(authority, "["); isBracketed {
		address, after, closed := strings.Cut(bracketed, "]")
		if !closed || !isIPv6(address) || (after != "" && after[0] != ':') {
			p.fail(errURLIPv6)
		}
		host, port = address, strings.TrimPrefix(after, ":")
	} else {
		host = p.unescape("host", host, "")
	}
	p.members.Set("host", host)
	if port != "" {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil {
			p.fail(errURLPort)
		}
		p.members.Set("port", int64(number))
	}
}

func (p *urlParts) readQuery(query string) {
	entries := NewMap(0)
	for entry := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		key, text, _ := strings.Cut(entry, "=")
		key = p.unescape("query", key, ":@/?")
		if entries.Has(key) {
			p.fail(errors.New("its query has the same key twice"))
		}
		entries.Set(key, p.unescape("query", text, ":@/?"))
	}
	p.members.Set("query", entries)
}

func isIPv6(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && address.Is6() && address.Zone() == ""
}

func isUnreserved(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("-._~", r)
}

func composeURL(given *Map) (*URL, error) {
	for _, name := range given.Keys() {
		if !slices.Contains(URLMembers, name) {
			return nil, fmt.Errorf("its members are %s, and no others", strings.Join(URLMembers, ", "))
		}
	}
	members := NewMap(given.Len())
	for _, name := range URLMembers {
		member, err := urlMember(name, given.At(name))
		if err != nil {
			return nil, err
		}
		if member != nil {
			members.Set(name, member)
		}
	}
	if err := checkURLMembers(members); err != nil {
		return nil, err
	}
	return &URL{members: members, text: urlText(members)}, nil
}

// urlMember returns a member as a URL holds it, or nil if it is absent or says nothing.
func urlMember(name string, v any) (any, error) {
	text, isText := v.(string)
	switch {
	case v == nil || (name == "path" && v == ""):
		return nil, nil
	case name == "port":
		if port, isWhole := AsInt(v); isWhole && 1 <= port && port <= 65535 {
			return port, nil
		}
		return nil, errURLPort
	case name == "query":
		return sortedQuery(v)
	case !isText:
		return nil, fmt.Errorf("its %s must be text", name)
	case name == "scheme":
		return strings.ToLower(text), nil
	}
	return text, nil
}

func sortedQuery(v any) (any, error) {
	query, isMap := v.(*Map)
	isOther := func(member any) bool { return TypeName(member) != "string" }
	switch {
	case !isMap || slices.ContainsFunc(query.Values(), isOther):
		return nil, errors.New("its query must map keys to text")
	case query.Has(""):
		return nil, errors.New("its query has an empty key")
	case query.Len() == 0:
		return nil, nil
	}
	sorted := NewMap(query.Len())
	for _, key := range slices.Sorted(slices.Values(query.Keys())) {
		sorted.Set(key, query.At(key))
	}
	return sorted, nil
}

func checkURLMembers(members *Map) error {
	host, path := members.Text("host"), members.Text("path")
	switch hasHost := members.Has("host"); {
	case !schemeSyntax().MatchString(members.Text("scheme")):
		return errors.New("it needs a scheme, such as 'https'")
	case !hasHost && (members.Has("port") || members.Has("user")):
		return errors.New("a port or a user needs a host, which may be empty")
	case members.Has("password") && !members.Has("user"):
		return errors.New("a password needs a user, which may be empty")
	case strings.Contains(host, ":") && !isIPv6(host):
		return errURLIPv6
	case hasHost && path != "" && path[0] != '/':
		return errors.New("after a host, its path must start with '/'")
	case !hasHost && strings.HasPrefix(path, "//"):
		return errors.New("without a host, its path may not start with '//'")
	}
	return nil
}

func urlText(members *Map) string {
	escape := func(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
	var text strings.Builder
	text.WriteString(members.Text("scheme") + ":")
	if members.Has("host") {
		text.WriteString("//" + escape(members.Text("user")))
	}
	if members.Has("password") {
		text.WriteString(":" + escape(members.Text("password")))
	}
	if members.Has("user") {
		text.WriteByte('@')
	}
	if host := members.Text("host"); strings.Contains(host, ":") {
		text.WriteString("[" + host + "]")
	} else {
		text.WriteString(escape(host))
	}
	if port, hasPort := members.At("port").(int64); hasPort {
		text.WriteString(":" + strconv.FormatInt(port, 10))
	}
	text.WriteString(strings.ReplaceAll(escape(members.Text("path")), "%2F", "/"))
	query, separator := members.Map("query"), "?"
	for _, key := range query.Keys() {
		text.WriteString(separator + escape(key) + "=" + escape(query.Text(key)))
		separator = "&"
	}
	return text.String()
}
