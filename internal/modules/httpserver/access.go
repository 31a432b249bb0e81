package httpserver

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/internal/modules/httpserver/credentials"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// accessRules is the `authentication` and `authorization` of a mount or a route, or of both together.
// Each field that a route writes replaces its mount's.
type accessRules struct {
	// authenticates is set if `authentication` is written at all.
	authenticates bool
	verifiers     []verifierEntry
	anonymous     string
	throttle      *throttle
	policy        *policy
}

// verifierEntry is a verifier with the source of its credential, and what their snapshots say.
type verifierEntry struct {
	Verifier, From *kernel.Ref

	source    credentials.Traits
	published struct {
		Issuer     string
		Challenges []challenge
	}
}

func newAccessRules(r *kernel.Resource, authentication, authorization *value.Map) (rules accessRules, _ error) {
	var config struct {
		Verifiers []verifierEntry
		Anonymous string
	}
	if err := value.Decode(authentication.Clone(), &config); err != nil {
		return rules, fmt.Errorf("authentication: %w", err)
	}
	for i := range config.Verifiers {
		entry := &config.Verifiers[i]
		if err := cmp.Or(readSnapshot(entry.From, &entry.source), readSnapshot(entry.Verifier, &entry.published)); err != nil {
			return rules, fmt.Errorf("authentication.verifiers[%d]: %w", i, err)
		}
	}
	rules = accessRules{authenticates: authentication != nil, verifiers: config.Verifiers, anonymous: config.Anonymous}
	var throttleErr, policyErr error
	rules.throttle, throttleErr = newThrottle(r, authentication.Map("throttle"))
	rules.policy, policyErr = newPolicy(r, authorization)
	return rules, cmp.Or(throttleErr, policyErr)
}

// readSnapshot leaves the target as it is for a kind that publishes nothing.
func readSnapshot[T any](ref *kernel.Ref, target *T) error {
	if _, err := ref.Resource(); err != nil {
		return err
	}
	instance, _ := kernel.As[kernel.Snapshotter](ref)
	if instance == nil {
		return nil
	}
	published, err := instance.Snapshot()
	if err != nil {
		return err
	}
	return value.Decode(published, target)
}

// under returns a route's rules with what they inherit from its mount's.
func (own accessRules) under(mount accessRules) accessRules {
	if own.verifiers == nil {
		own.verifiers = mount.verifiers
	}
	own.authenticates = own.authenticates || mount.authenticates
	own.anonymous = cmp.Or(own.anonymous, mount.anonymous)
	own.throttle, own.policy = cmp.Or(own.throttle, mount.throttle), cmp.Or(own.policy, mount.policy)
	return own
}

func (own accessRules) deniesAnonymous() bool { return own.authenticates && own.anonymous != "allow" }

func (own accessRules) anySource(has func(credentials.Traits) bool) bool {
	return slices.ContainsFunc(own.verifiers, func(entry verifierEntry) bool { return has(entry.source) })
}

func readsBody(source credentials.Traits) bool { return source.ReadsBody }

func needsProxy(source credentials.Traits) bool { return source.RequiresTrustedProxy }

// access is what stands before one mounted route.
type access struct {
	accessRules
	at *mountPoint
	// operation is nil for a route that has no `catches`, as that of a static file.
	operation *operation
}

var (
	errUnsatisfiable = fault.New("ERR_AUTHENTICATION_UNSATISFIABLE", "`authentication` has no verifier and denies anonymous callers, so nobody could call; add `verifiers` or `anonymous: allow`")
	errProxySource   = fault.New("ERR_HTTP_PROXY_SOURCE_UNTRUSTED", "a forwarded identity needs `trustProxy`, and a proxy that no client can get round")
	errProxyOnRoute  = fault.New("ERR_HTTP_PROXY_SOURCE_ON_ROUTE", "a forwarded identity belongs in the `authentication` of a mount")
)

// accessTo returns nil if everybody may call. The operation may be nil.
func (at *mountPoint) accessTo(op *operation) (*access, error) {
	rules := at.rules
	if op != nil {
		if op.rules.anySource(needsProxy) {
			return nil, errProxyOnRoute
		}
		rules = op.rules.under(at.rules)
	}
	switch {
	case rules.deniesAnonymous() && rules.verifiers == nil:
		return nil, errUnsatisfiable
	case rules.anySource(needsProxy) && at.server.proxies == 0:
		return nil, errProxySource
	case rules.verifiers == nil && rules.policy == nil:
		return nil, nil
	}
	return &access{accessRules: rules, at: at, operation: op}, nil
}

// admits reports whether a request may go on. If not, it has been answered, or the error will answer it.
// Only the end of all checks admits one, so no way of failing can.
func (a *access) admits(ctx context.Context, x *exchange) (admitted bool, _ error) {
	check := &accessCheck{access: a, x: x}
	step := func(work func(context.Context) error) (passed bool, _ error) {
		err := x.call(ctx, func(ctx context.Context, _ *exchange) error {
			if err := work(ctx); err != nil {
				return a.catch(ctx, x, err)
			}
			passed = true
			return nil
		})
		return passed, err
	}
	if a.anySource(readsBody) {
		// The body is waited for between two calls, and a client that guesses gets no buffer.
		if passed, err := step(check.reserve); !passed {
			return false, err
		}
		if err := x.bufferBody(); err != nil {
			return false, err
		}
	}
	return step(check.run)
}

// catch offers a refusal to the `catches` of the route and its API.
func (a *access) catch(ctx context.Context, x *exchange, refused error) error {
	op := a.operation
	if op == nil || !x.mayCatch(ctx, refused) {
		return refused
	}
	request, err := op.refusalIntake.read(ctx, x)
	if err == nil {
		err = op.catch(ctx, x, op.r.Scope().With("request", request), refused)
	}
	// An entry may read the body, which a refused request does not have.
	if err != nil {
		return refused
	}
	return nil
}
