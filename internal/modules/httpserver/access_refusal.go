package httpserver

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// accessRefusal is an error that an entry of `catches` may take by its `when`, and that otherwise answers with a
// status of its own. A catch-all is written for a handler's failures, and would turn a 401 into its 500.
type accessRefusal struct {
	status int
	thrown *fault.Error
}

func refuseAccess(status int, code, message string, data *value.Map) error {
	thrown := fault.Throw(code, "%s", message)
	if data != nil {
		thrown = thrown.WithData(data)
	}
	thrown.Selectable = true
	return &accessRefusal{status: status, thrown: thrown}
}

func (r *accessRefusal) Error() string { return r.thrown.Message }

func (r *accessRefusal) Unwrap() error { return r.thrown }

func (r *accessRefusal) response(x *exchange) httpdispatch.Response {
	return x.coded(r.status, r.thrown)
}

// unavailable is for a check that could not decide. Its cause goes to the log, and never to the client.
func (c *accessCheck) unavailable(ctx context.Context, stage string, cause error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	log := c.x.server.log
	about := log.about(c.x).Merge(value.MapOf("stage", stage, "error", c.withoutCredential(fault.Describe(cause))))
	log.event(ctx, slog.LevelError, "http.server.access_check.unavailable", "An access check could not decide", about)
	return refuseAccess(http.StatusServiceUnavailable, "ERR_HTTP_ACCESS_CHECK_UNAVAILABLE", "the access check could not decide", value.MapOf("stage", stage))
}

// withoutCredential is for text from a verifier, which a manifest may have written.
func (c *accessCheck) withoutCredential(text string) string {
	var credential kernel.Redactor
	for _, field := range []string{"token", "password"} {
		if secret := c.presented.Text(field); secret != "" {
			credential.Add(secret)
		}
	}
	return credential.Text(text)
}

// challenge is an entry of the header WWW-Authenticate.
type challenge struct {
	Scheme     string
	Parameters *value.Map
}

func (c challenge) hasSameScheme(other challenge) bool {
	return strings.EqualFold(c.Scheme, other.Scheme)
}

// challenges returns one for each scheme of the source: the verifier's, or else the bare scheme.
func (e *verifierEntry) challenges() (offered []challenge) {
	for _, scheme := range e.source.Schemes {
		asked := challenge{Scheme: scheme}
		if found := slices.IndexFunc(e.published.Challenges, asked.hasSameScheme); found >= 0 {
			asked = e.published.Challenges[found]
		}
		offered = append(offered, asked)
	}
	return offered
}

// String leaves out a name that is no token, and makes any value one quoted string.
func (c challenge) String() string {
	var parameters []string
	for name := range c.Parameters.All() {
		if httpguts.ValidHeaderFieldName(name) {
			parameters = append(parameters, name+`="`+quotable(c.Parameters.Text(name))+`"`)
		}
	}
	return strings.TrimSpace(c.Scheme + " " + strings.Join(parameters, ", "))
}

func quotable(text string) string {
	printable := strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, text)
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(printable)
}

// challenge sets the header before the refusal is rendered, so that it stays under an entry of `catches`.
func (c *accessCheck) challenge(challenges ...challenge) {
	var entries []string
	for _, offered := range challenges {
		if c.at.protected != nil {
			offered.Parameters = offered.Parameters.With("resource_metadata", c.at.origin(c.x)+c.at.metadataPath())
		}
		if entry := offered.String(); httpguts.ValidHeaderFieldName(offered.Scheme) && !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	if entries != nil {
		c.x.Header().Set("WWW-Authenticate", strings.Join(entries, ", "))
	}
}
