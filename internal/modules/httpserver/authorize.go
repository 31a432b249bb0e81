package httpserver

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// policy is an `authorization`.
type policy struct {
	Policy           *kernel.Ref
	Action, Resource kernel.Template

	r      *kernel.Resource
	intake *intake
}

func newPolicy(r *kernel.Resource, written *value.Map) (*policy, error) {
	if written == nil {
		return nil, nil
	}
	p := &policy{r: r, intake: headIntake(r, written)}
	return p, value.Decode(written, p)
}

type decision struct {
	Allow          bool
	Reason         string
	RequiredScopes []string
}

func (p *policy) decide(ctx context.Context, x *exchange, request *value.Map) (made decision, _ error) {
	scope := p.r.Scope().With("request", request)
	action, actionErr := p.Action.Eval(ctx, scope)
	resource, resourceErr := p.Resource.Eval(ctx, scope)
	if err := errors.Join(actionErr, resourceErr); err != nil {
		return made, err
	}
	known := value.MapOf("method", x.request.Method, "path", x.matchedPath(), "host", x.host(), "ip", x.clientAddress())
	result, err := p.Policy.Invoke(ctx, value.MapOf("principal", x.caller(ctx), "action", action, "resource", resource, "context", known))
	if err != nil {
		return made, err
	}
	err = value.Decode(result, &made)
	return made, err
}

func (c *accessCheck) authorize(ctx context.Context) error {
	if c.policy == nil {
		return nil
	}
	request, err := c.policy.intake.read(ctx, c.x)
	if err != nil {
		return err
	}
	made, err := c.policy.decide(ctx, c.x, request)
	switch {
	case err != nil:
		return c.unavailable(ctx, "policy", err)
	case made.Allow:
		return nil
	}
	log := c.x.server.log
	log.event(ctx, slog.LevelInfo, "http.server.action.denied", "The policy denied an action", log.about(c.x).With("reason", c.withoutCredential(made.Reason)))
	data := value.NewMap(1)
	if len(made.RequiredScopes) > 0 {
		data.Set("requiredScopes", value.List(made.RequiredScopes))
		if c.entry != nil && len(c.entry.source.Schemes) > 0 {
			lacking := value.MapOf("error", "insufficient_scope", "scope", strings.Join(made.RequiredScopes, " "))
			c.challenge(challenge{Scheme: cmp.Or(c.presented.Text("scheme"), c.entry.source.Schemes[0]), Parameters: lacking})
		}
	}
	return refuseAccess(http.StatusForbidden, "ERR_HTTP_FORBIDDEN", "the policy denies the action", data)
}

// caller returns `request.principal`.
func (x *exchange) caller(context.Context) any {
	if x.principal == nil {
		return nil
	}
	return x.principal
}
