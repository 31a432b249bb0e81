package httpserver

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

var (
	errImplicitlyPublic = fault.New("ERR_MOUNT_IMPLICITLY_PUBLIC", "another mount has `authentication`, so this one must say that it is open: `authentication: { anonymous: allow }`")
	errUnprotected      = fault.New("ERR_PROTECTED_RESOURCE_WITHOUT_AUTHENTICATION", "`protectedResource` needs `authentication` with a verifier")
)

// checkMountsAccess finds the first mount whose rules are a mistake. It serves `check` and the controller alike.
func checkMountsAccess(mounts []any) (index int, _ error) {
	authenticates := func(entry any) bool {
		mount, _ := entry.(*value.Map)
		return mount.Has("authentication")
	}
	someAuthenticate := slices.ContainsFunc(mounts, authenticates)
	for i, entry := range mounts {
		mount, isWritten := entry.(*value.Map)
		authentication := mount.Map("authentication")
		switch isComputed := !isWritten || authenticates(mount) && authentication == nil; {
		case isComputed:
		case someAuthenticate && authentication == nil:
			return i, errImplicitlyPublic
		case isUnsatisfiable(authentication):
			return i, errUnsatisfiable
		case mount.Has("protectedResource") && !authentication.Has("verifiers"):
			return i, errUnprotected
		}
	}
	return 0, nil
}

func isUnsatisfiable(authentication *value.Map) bool {
	return authentication != nil && !authentication.Has("verifiers") && cmp.Or(authentication.At("anonymous"), "deny") == "deny"
}

// checkAccess finds beforehand what a server would refuse as it attaches its mounts.
func checkAccess(declared *program.Resource) error {
	mounts := declared.Config.List("mounts")
	if i, err := checkMountsAccess(mounts); err != nil {
		return brokenRule(declared, err, "mounts", strconv.Itoa(i))
	}
	for i, entry := range mounts {
		mount, _ := entry.(*value.Map)
		inherited := mount.Map("authentication")
		if believesProxy(inherited) && trustsNoProxy(declared) {
			return brokenRule(declared, errProxySource, "mounts", strconv.Itoa(i), "authentication")
		}
		if err := checkParts(declared, inherited, "mounts", strconv.Itoa(i)); err != nil {
			return err
		}
		ref, _ := mount.At("mount").(*program.Ref)
		if ref == nil || ref.Target == nil || mount.Has("authentication") && inherited == nil {
			continue
		}
		for j, route := range ref.Target.Config.List("routes") {
			written, _ := route.(*value.Map)
			own := written.Map("authentication")
			switch {
			case believesProxy(own):
				return brokenRule(ref.Target, errProxyOnRoute, "routes", strconv.Itoa(j), "authentication")
			case own != nil && isUnsatisfiable(inherited.Merge(own)):
				return brokenRule(ref.Target, errUnsatisfiable, "routes", strconv.Itoa(j), "authentication")
			}
		}
	}
	return nil
}

func believesProxy(authentication *value.Map) bool {
	return slices.ContainsFunc(authentication.List("verifiers"), func(entry any) bool {
		written, _ := entry.(*value.Map)
		source := referent(written, "from")
		return source != nil && source.Kind.Is("builtin.http-server/FromForwardedIdentity")
	})
}

// checkParts finds parts of an `authentication` that do not work together.
func checkParts(declared *program.Resource, authentication *value.Map, path ...string) error {
	locate := func(err error, rest ...string) error {
		return fault.Locate(err, "", declared.Node.Locate(slices.Concat(path, []string{"authentication"}, rest)...))
	}
	if budget := referent(authentication.Map("throttle"), "budget"); budget != nil && !budget.Kind.Is(budgetKind) {
		return locate(fault.New("REFERENCE_KIND_MISMATCH", "%w", errNoBudget), "throttle", "budget")
	}
	for i, entry := range authentication.List("verifiers") {
		written, _ := entry.(*value.Map)
		if err := checkPair(referent(written, "from"), referent(written, "verifier")); err != nil {
			return locate(err, "verifiers", strconv.Itoa(i))
		}
	}
	return nil
}

// referent returns nil unless the field is a reference to a known resource.
func referent(holder *value.Map, field string) *program.Resource {
	if ref, _ := holder.At(field).(*program.Ref); ref != nil {
		return ref.Target
	}
	return nil
}

// onlyPresentation has the verifiers whose contracts take any presentation, and that refuse all but one.
var onlyPresentation = map[string]string{
	"builtin.auth-basic/Verifier": "Basic", "builtin.api-key/Verifier": "Token", "builtin.session/Verifier": "Token",
}

// checkPair finds a source of ours whose every credential the verifier beside it would refuse.
func checkPair(source, verifier *program.Resource) error {
	const mismatch = "CONTRACT_INPUTS_MISMATCH"
	if source == nil || verifier == nil || source.Output == nil || verifier.Input == nil {
		return nil
	}
	given, _ := source.Output.Document.(*value.Map)
	taken, _ := verifier.Input.Document.(*value.Map)
	if len(given.List("anyOf")) == 0 {
		return nil
	}
	gives, takes := presentationIn(given.List("anyOf")[0]), presentationIn(taken.Map("properties").At("presentation"))
	for kind, only := range onlyPresentation {
		if verifier.Kind.Is(kind) {
			takes = only
		}
	}
	switch {
	case gives != "" && takes != "" && gives != takes:
		return fault.New(mismatch, "a %s finds a %sPresentation, and a %s takes a %sPresentation", source.KindName, gives, verifier.KindName, takes)
	case source.Kind.Is("builtin.http-server/FromBodySignature") && source.Config.Has("base") && !source.Config.Has("timestamp") &&
		verifier.Kind.Is("builtin.auth-signature/Verifier") && verifier.Config.Has("maxSignatureAge"):
		return fault.New(mismatch, "`maxSignatureAge` refuses every signature that has no time, and this %s has no `timestamp`", source.KindName)
	}
	return nil
}

// presentationIn returns "Token" for a reference to Auth.TokenPresentation, and so on. For any other schema it returns "".
func presentationIn(schema any) string {
	written, _ := schema.(*value.Map)
	name, isOfAuth := strings.CutPrefix(written.Text("$ref"), "telo://builtin.auth/")
	if kind, isPresentation := strings.CutSuffix(name, "Presentation"); isOfAuth && isPresentation {
		return kind
	}
	return ""
}
