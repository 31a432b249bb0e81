package httpserver

import (
	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

// What the pinned version changes.
var (
	// Before this, `openapi` alone served the reference page.
	referenceIsAMount = kernel.Since("0.27.0")
	// A field that an entry of `returns` or `catches` does not have is refused outside routes too.
	closedOutcomes = kernel.Since("0.30.0")
	// JSON has bytes as base64url, and NaN and infinities as text. Without a pin, the language decides.
	plainJSON = kernel.Since("0.31.1")
	// A property that a request's schema forbids is refused, where it was dropped.
	extrasAreRefused = kernel.Since("0.32.0")
	// A declared integer of a request is a CEL int. Without a pin, the language decides. For the analysis,
	// telo.yaml has this version too, and marks with it the `root` of Static, which became a Telo.HostPath.
	declaredIntegers = kernel.Since("0.33.0")
	// A body is checked as it was sent, where it was converted to its schema's types. A refusal names its
	// place as an expression would.
	exactBodies = kernel.Since("0.36.0")
	// The default of `maxBodyBytes` bounds streams too, and a 413 has the code ERR_REQUEST_BODY_TOO_LARGE.
	boundedStreams = kernel.Since("0.37.0")
	// `host` and `port` moved under `listen`, and a field that the server does not have is refused.
	listenBlock = kernel.Since("0.38.0")
	// `request` as a whole has `host`, and `trustProxy` gives the OpenAPI document its URL too.
	hostRouting = kernel.Since("0.38.0")
	// The errors that the server and its APIs word themselves are problems of RFC 9457.
	problemErrors = kernel.Since("0.40.0")
	// Set-Cookie is refused among `headers`, and `request` as a whole has `cookies`, `tls` and `clientCertificate`.
	declaredCookies = kernel.Since("0.42.0")
	// A handler gets exactly its `inputs`. Without any it gets none, where it got the request.
	explicitInputs = kernel.Since("0.43.0")
	// `request` as a whole has `principal`.
	knownCallers = kernel.Since("0.43.0")
)

// pin is a resource, or its declaration.
type pin interface {
	Follows(change kernel.Change) bool
}

func outcomeRules(p pin) httpdispatch.Rules {
	return httpdispatch.Rules{Closed: p.Follows(closedOutcomes), Problems: p.Follows(problemErrors), DeclaredCookies: p.Follows(declaredCookies)}
}

// scopeRules are for the `catches` of an API, a server or a guard, whose entries were closed from the start.
func scopeRules(p pin) httpdispatch.Rules {
	rules := outcomeRules(p)
	rules.Closed = true
	return rules
}

// manners are how a server reads requests, refuses them and writes JSON. Its pin decides them for all of its mounts.
type manners struct {
	// ofText is for the parts of a request that can only be sent as text.
	ofText, ofBodies                   schema.Leniency
	boundsStreams, problems, plainJSON bool
}

func mannersOf(p *program.Resource) manners {
	m := manners{boundsStreams: p.Follows(boundedStreams), problems: p.Follows(problemErrors), plainJSON: p.FollowsOr(plainJSON, program.PlainJSON)}
	if p.Follows(extrasAreRefused) {
		m.ofText, m.ofBodies = schema.Convert, schema.Convert
	}
	if p.Follows(exactBodies) {
		m.ofBodies = schema.Exact
	}
	return m
}
