package httpdispatch

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// cookie is a declaration. Every response that sets or clears it sends the same attributes, without
// which a browser would take it for another cookie.
type cookie struct {
	kernel.NoInit
	Name, Domain, Path, SameSite string
	Secure, Partitioned          bool
	HTTPOnly                     bool `telo:"httpOnly"`
}

// cookieKind returns the controller of the kind whose names have a prefix.
func cookieKind(prefix string) kernel.Controller {
	return func(_ context.Context, r *kernel.Resource) (kernel.Instance, error) {
		c := &cookie{Path: "/", SameSite: "Lax", Secure: true, HTTPOnly: true}
		err := value.Decode(r.Config(), c)
		c.Name = prefix + c.Name
		return c, err
	}
}

func (c *cookie) Snapshot() (*value.Map, error) {
	return value.MapOf("name", c.Name, "secure", c.Secure, "httpOnly", c.HTTPOnly, "sameSite", c.SameSite,
		"partitioned", c.Partitioned, "domain", orNull(c.Domain), "path", c.Path), nil
}

// setCookie is an entry of a response's `cookies`.
type setCookie struct {
	cookie
	value, maxAge, expires kernel.Template
}

func compileCookies(written []any) ([]setCookie, error) {
	entries := make([]setCookie, len(written))
	for i, entry := range written {
		var fields struct {
			Cookie                 *kernel.Ref
			Value, MaxAge, Expires kernel.Template
		}
		if err := value.Decode(entry, &fields); err != nil {
			return nil, fmt.Errorf("cookies[%d]: %w", i, err)
		}
		if fields.Cookie == nil {
			return nil, fmt.Errorf("cookies[%d] names no `cookie`", i)
		}
		entries[i] = setCookie{value: fields.Value, maxAge: fields.MaxAge, expires: fields.Expires}
		// What it publishes is all that counts, so a kind from elsewhere serves as well as ours.
		published, err := fields.Cookie.Fields()
		if err == nil {
			err = value.Decode(published, &entries[i].cookie)
		}
		if err != nil {
			return nil, fmt.Errorf("cookies[%d]: %w", i, err)
		}
	}
	return entries, nil
}

// cookieValue is the cookie-value of RFC 6265.
var cookieValue = lazy.Regexp(`^(?:[!#-+\--:<-\[\]-~]*|"[!#-+\--:<-\[\]-~]*")$`)

// line returns the value of a Set-Cookie header. It refuses what http.Cookie would silently drop.
func (c *setCookie) line(ctx context.Context, scope *expr.Scope) (string, error) {
	text, err := kernel.Eval[string](ctx, c.value, scope)
	if err != nil {
		return "", err
	}
	if !cookieValue().MatchString(text) {
		return "", fault.New("ERR_COOKIE_VALUE_INVALID", "the value of the cookie '%s' has a character that a cookie cannot hold: encode it first", c.Name)
	}
	attributes := []string{c.Name + "=" + text}
	add := func(applies bool, attribute string) {
		if applies {
			attributes = append(attributes, attribute)
		}
	}
	lifetime, err := c.lifetime(ctx, scope)
	add(c.Domain != "", "Domain="+c.Domain)
	add(c.Path != "", "Path="+c.Path)
	attributes = append(attributes, lifetime...)
	add(c.Secure, "Secure")
	add(c.HTTPOnly, "HttpOnly")
	add(c.SameSite != "", "SameSite="+c.SameSite)
	add(c.Partitioned, "Partitioned")
	return strings.Join(attributes, "; "), err
}

// lifetime returns the attributes Max-Age and Expires, as far as they apply.
func (c *setCookie) lifetime(ctx context.Context, scope *expr.Scope) (attributes []string, _ error) {
	maxAge, err := kernel.Eval[*time.Duration](ctx, c.maxAge, scope)
	if err != nil {
		return nil, err
	}
	expires, err := kernel.Eval[*time.Time](ctx, c.expires, scope)
	switch {
	case maxAge == nil:
	case *maxAge > 0:
		// Less than a second must not clear the cookie.
		attributes = append(attributes, fmt.Sprintf("Max-Age=%d", max(int64(*maxAge/time.Second), 1)))
	default:
		attributes, expires = append(attributes, "Max-Age=0"), cmp.Or(expires, new(time.Unix(0, 0)))
	}
	if expires != nil {
		attributes = append(attributes, "Expires="+expires.UTC().Format(http.TimeFormat))
	}
	return attributes, err
}

func (o *Outcome) addCookies(ctx context.Context, scope *expr.Scope, headers *value.Map) (*value.Map, error) {
	if len(o.cookies) == 0 {
		return headers, nil
	}
	lines := append([]any{}, HeaderValues(headers.At("Set-Cookie"))...)
	for i := range o.cookies {
		line, err := o.cookies[i].line(ctx, scope)
		if err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
	return headers.With("Set-Cookie", lines), nil
}

// SetsCookies reports whether the outcome lists `cookies`.
func (o *Outcome) SetsCookies() bool { return len(o.cookies) > 0 }
