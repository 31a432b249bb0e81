package httpserver

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func checkAPI(declared *program.Resource) error {
	for i, entry := range declared.Config.List("routes") {
		written, _ := entry.(*value.Map)
		if err := checkParts(declared, written.Map("authentication"), "routes", strconv.Itoa(i)); err != nil {
			return err
		}
		if err := checkCall(declared, written, "handler", outcomeRules(declared)); err != nil {
			request := written.Map("request")
			return fault.Locate(fmt.Errorf("%v %v: %w", request.At("method"), request.At("path"), err), "", declared.Node.Locate("routes", strconv.Itoa(i)))
		}
	}
	return checkScope(declared)
}

// checkScope checks what APIs and servers have alike.
func checkScope(declared *program.Resource) error {
	if err := scopeRules(declared).Check(value.MapOf("catches", declared.Config.At("catches"))); err != nil {
		return fault.Locate(err, "", declared.Node.Locate("catches"))
	}
	return nil
}

// checkCall checks a route, a guard or a notFoundHandler. The analysis judges a call without `inputs` as
// one that passes the request, so this finds the handler that would miss it.
func checkCall(declared *program.Resource, written *value.Map, field string, rules httpdispatch.Rules) error {
	if ref, _ := written.At(field).(*program.Ref); declared.Follows(explicitInputs) && !written.Has("inputs") && requiresRequest(ref) {
		return fault.New("CONTRACT_INPUTS_MISMATCH", "'%s' requires the input 'request', and since 0.43 gets only its `inputs`: add `inputs: { request: !cel request }`", ref.Name)
	}
	return rules.Check(written)
}

func requiresRequest(ref *program.Ref) bool {
	if ref == nil || ref.Target == nil || ref.Target.Input == nil {
		return false
	}
	document, _ := ref.Target.Input.Document.(*value.Map)
	return slices.Contains(document.List("required"), "request")
}

func checkServer(declared *program.Resource) error {
	if err := cmp.Or(checkSocket(declared), checkProxy(declared), checkAccess(declared), checkScope(declared)); err != nil {
		return err
	}
	if rejectsEveryName(declared.Config) {
		return brokenRule(declared, errNoHostnames, "unknownHosts")
	}
	if err := checkCall(declared, declared.Config.Map("notFoundHandler"), "invoke", outcomeRules(declared)); err != nil {
		return fault.Locate(fmt.Errorf("notFoundHandler.%w", err), "", declared.Node.Locate("notFoundHandler"))
	}
	// A router of the routes that are sure to serve every host refuses a malformed path, and a route that is
	// declared twice.
	routes := router{}
	for i, entry := range declared.Config.List("mounts") {
		mounted, _ := entry.(*value.Map)
		if err := checkCall(declared, mounted.Map("guard"), "invoke", scopeRules(declared)); err != nil {
			return fault.Locate(fmt.Errorf("guard: %w", err), "", declared.Node.Locate("mounts", strconv.Itoa(i), "guard"))
		}
		ref, _ := mounted.At("mount").(*program.Ref)
		isSure := program.IsWrittenOut(mounted.Without("guard", "authentication", "authorization")) && mounted.At("when") != false && !mounted.Has("hostnames")
		if isSure && ref != nil && ref.Target != nil && ref.Target.Kind.Is("builtin.http-server/Api") && ref.Target.Kind.Body == nil {
			if err := checkRoutes(routes, mountPrefix(mounted.Text("path")), ref.Target); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkProxy(declared *program.Resource) error {
	if declared.Config.Map("forwardedClientCertificate") != nil && trustsNoProxy(declared) {
		return brokenRule(declared, errUntrustedCertificate, "forwardedClientCertificate")
	}
	return nil
}

// trustsNoProxy is false if an expression decides that.
func trustsNoProxy(declared *program.Resource) bool {
	written := value.MapOf("trustProxy", declared.Config.At("trustProxy"), "trustForwardedHeaders", declared.Config.At("trustForwardedHeaders"))
	var proxy proxyConfig
	return program.IsWrittenOut(written) && value.Decode(written, &proxy) == nil && proxy.trustedProxies() == 0
}

// checkSocket holds a server to the fields that its version has for the socket.
func checkSocket(declared *program.Resource) error {
	follows := declared.Follows(listenBlock)
	if field, err := misplacedSocketField(declared.Config, follows); err != nil {
		return brokenRule(declared, err, field)
	}
	if !follows {
		return nil
	}
	known := declared.Kind.Document.Map("properties").Without("baseUrl", "host", "port")
	for _, field := range declared.Config.Keys() {
		if !known.Has(field) {
			unknown := fault.New("SCHEMA_VIOLATION", "since 0.38 a server has no field '%s'%s", field, fault.Hint(field, known.Keys()))
			return fault.Locate(unknown, "", declared.Node.Locate(field))
		}
	}
	return nil
}

// brokenRule turns a controller's refusal, whose code is ERR_ and the name of a rule, into a diagnostic.
func brokenRule(declared *program.Resource, refusal error, path ...string) error {
	rule := strings.TrimPrefix(fault.CodeOf(refusal), "ERR_")
	return fault.Locate(fault.New("RESOURCE_RULE_VIOLATED", "%s (rule %s)", refusal.Error(), rule), "", declared.Node.Locate(path...))
}

func checkRoutes(routes router, prefix string, api *program.Resource) error {
	for i, entry := range api.Config.List("routes") {
		written, _ := entry.(*value.Map)
		method, path := written.Map("request").Text("method"), written.Map("request").Text("path")
		if method == "" || path == "" {
			continue
		}
		err := routes.add(method, mountedPath(prefix, path), route{mount: api.Name})
		if err == nil {
			err = checkParams(written, mountedPath(prefix, path))
		}
		if err != nil {
			return fault.Locate(fmt.Errorf("cannot mount '%s': %w", api.Name, err), "", api.Node.Locate("routes", strconv.Itoa(i), "request"))
		}
	}
	return nil
}

// checkParams finds a parameter that a route requires or reads, and that its path does not have.
func checkParams(route *value.Map, path string) error {
	declared := route.Map("request").Map("schema").At("params")
	schema, _ := declared.(*value.Map)
	if declared != nil && schema.Map("properties") == nil {
		// It is computed or a reference, and may give any parameter a default.
		return nil
	}
	var needed []string
	for _, name := range schema.List("required") {
		if text, isText := name.(string); isText {
			needed = append(needed, text)
		}
	}
	for leaf := range value.Leaves(route) {
		if e, isExpr := leaf.(*program.Expr); isExpr {
			for _, part := range e.Parts {
				needed = append(needed, part.Requires("request", "params")...)
			}
		}
	}
	// The router has accepted this path.
	patterns, _ := parsePatterns(path)
	for _, name := range needed {
		property := schema.Map("properties").Map(name)
		if known := patterns[0].params; !slices.Contains(known, name) && !property.Has("default") && !property.Has("$ref") {
			return fmt.Errorf("the path %s has no parameter '%s'%s", path, name, fault.Hint(name, known))
		}
	}
	return nil
}
