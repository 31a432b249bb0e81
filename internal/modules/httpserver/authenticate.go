package httpserver

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/httpserver/credentials"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// accessCheck is one request on its way through an access.
type accessCheck struct {
	*access
	x *exchange
	// described is what sources see of the request, without its body.
	described *value.Map
	// reservedKey is set while the request holds a unit of the throttle's budget.
	reservedKey string
	// entry is the one whose credential the request has, and presented is that credential.
	entry     *verifierEntry
	presented *value.Map
}

func (c *accessCheck) run(ctx context.Context) error {
	if err := c.authenticate(ctx); err != nil {
		return err
	}
	if c.entry != nil && c.entry.source.OriginCheck != nil && !c.isFromOwnPages(c.entry.source.OriginCheck.TrustedOrigins) {
		return refuseAccess(http.StatusForbidden, "ERR_HTTP_CROSS_ORIGIN_REFUSED", "the request came from another site", nil)
	}
	return c.authorize(ctx)
}

func (c *accessCheck) describe(ctx context.Context) (_ *value.Map, err error) {
	if c.described != nil {
		return c.described, nil
	}
	x := c.x
	query, err := parseQuery(x.query)
	if err != nil {
		return nil, err
	}
	c.described = value.MapOf(
		"method", x.request.Method, "path", x.path, "host", x.host(), "targetUri", x.origin()+x.target, "headers", x.headerValues(),
		"query", query, "cookies", x.cookieValues(ctx), "ip", x.clientAddress(), "tls", x.tlsSession(ctx), "clientCertificate", x.clientCertificate(ctx),
	)
	return c.described, nil
}

// authenticate lets the first credential that the request has decide. A bad one is never taken for none.
func (c *accessCheck) authenticate(ctx context.Context) error {
	for i := range c.verifiers {
		entry := &c.verifiers[i]
		request, err := c.describe(ctx)
		if err != nil {
			return err
		}
		if entry.source.ReadsBody {
			request = request.With("body", c.x.received)
		}
		found, err := entry.From.Invoke(ctx, request)
		isMalformed := fault.CodeOf(err) == credentials.Malformed
		switch {
		case err != nil && !isMalformed:
			return c.unavailable(ctx, "source", errors.Join(err, c.giveBack(ctx)))
		case err == nil && found == nil:
			continue
		}
		c.entry = entry
		c.presented, _ = found.(*value.Map)
		if err := c.reserve(ctx); err != nil {
			return err
		}
		if isMalformed {
			return c.unauthenticated(ctx, "malformed", fault.From(err).Message, nil)
		}
		return c.verify(ctx)
	}
	if err := c.giveBack(ctx); err != nil {
		return c.unavailable(ctx, "throttle", err)
	}
	if c.deniesAnonymous() {
		return c.unauthenticated(ctx, "absent", "", nil)
	}
	return nil
}

func (c *accessCheck) verify(ctx context.Context) error {
	inputs := value.MapOf("presentation", c.presented, "confirmation", c.confirmation(), "resource", c.at.resource(c.x))
	result, err := c.entry.Verifier.Invoke(ctx, inputs)
	if err != nil {
		return c.unavailable(ctx, "verifier", errors.Join(err, c.giveBack(ctx)))
	}
	answer, _ := result.(*value.Map)
	caller := answer.Map("principal")
	if caller == nil || answer.Has("refused") {
		return c.unauthenticated(ctx, "refused", answer.Text("reason"), answer.Map("challenge"))
	}
	if err := c.giveBack(ctx); err != nil {
		return c.unavailable(ctx, "throttle", err)
	}
	c.x.principal = caller
	return nil
}

func (c *accessCheck) confirmation() *value.Map {
	confirmation := value.NewMap(0)
	if certificate := c.described.Map("clientCertificate"); certificate != nil {
		// The server has written it, as pairs of hex digits.
		fingerprint, _ := hex.DecodeString(strings.ReplaceAll(certificate.Text("fingerprint256"), ":", ""))
		confirmation.Set("certificateThumbprint", base64.RawURLEncoding.EncodeToString(fingerprint))
	}
	if proof := c.described.Map("headers").Text("dpop"); proof != "" {
		confirmation.Set("dpop", value.MapOf("proof", proof, "method", c.x.request.Method, "uri", c.x.origin()+c.x.path))
	}
	return confirmation
}

// isFromOwnPages keeps another site from changing anything with a cookie that the browser sends along.
func (c *accessCheck) isFromOwnPages(trusted []string) bool {
	x := c.x
	if slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, x.request.Method) && x.header("Upgrade") == "" {
		return true
	}
	site, origin := x.header("Sec-Fetch-Site"), x.header("Origin")
	return site == "same-origin" || site == "none" || origin == c.at.origin(x) || origin != "" && slices.Contains(trusted, origin)
}

// unauthenticated asks for each credential that would do. own is the challenge of the verifier that refused, if it gave one.
func (c *accessCheck) unauthenticated(ctx context.Context, reason, why string, own *value.Map) error {
	var challenges []challenge
	for i := range c.verifiers {
		challenges = append(challenges, c.verifiers[i].challenges()...)
	}
	// Clients read one challenge of a scheme, so no other entry's may stand beside the one that says what is wrong.
	var replacement challenge
	if own != nil && value.Decode(own, &replacement) == nil {
		place := max(slices.IndexFunc(challenges, replacement.hasSameScheme), 0)
		challenges = slices.Insert(slices.DeleteFunc(challenges, replacement.hasSameScheme), place, replacement)
	}
	c.challenge(challenges...)
	if reason != "absent" {
		log := c.x.server.log
		log.event(ctx, slog.LevelInfo, "http.server.credential.refused", "A credential was refused", log.about(c.x).With("reason", c.withoutCredential(why)))
	}
	return refuseAccess(http.StatusUnauthorized, "ERR_HTTP_UNAUTHENTICATED", "the request is not authenticated", value.MapOf("reason", reason))
}
