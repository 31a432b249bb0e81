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
		if err := checkPairs(declared, inherited, "mounts", strconv.Itoa(i)); err != nil {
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
		source, _ := written.At("from").(*program.Ref)
		return source != nil && source.Target != nil && source.Target.Kind.Is("builtin.http-server/FromForwardedIdentity")
	})
}

// checkPairs finds a source of ours whose credential the verifier beside it does not take.
func checkPairs(declared *program.Resource, authentication *value.Map, path ...string) error {
	for i, entry := range authentication.List("verifiers") {
		written, _ := entry.(*value.Map)
		source, _ := written.At("from").(*program.Ref)
		verifier, _ := written.At("verifier").(*program.Ref)
		if source == nil || verifier == nil || source.Target == nil || verifier.Target == nil || source.Target.Output == nil || verifier.Target.Input == nil {
			continue
		}
		given, _ := source.Target.Output.Document.(*value.Map)
		taken, _ := verifier.Target.Input.Document.(*value.Map)
		if len(given.List("anyOf")) == 0 {
			continue
		}
		gives, takes := presentationIn(given.List("anyOf")[0]), presentationIn(taken.Map("properties").At("presentation"))
		if gives != "" && takes != "" && gives != takes {
			mismatch := fault.New("CONTRACT_INPUTS_MISMATCH", "a %s finds a %sPresentation, and a %s takes a %sPresentation", source.Target.KindName, gives, verifier.Target.KindName, takes)
			return fault.Locate(mismatch, "", declared.Node.Locate(append(path, "authentication", "verifiers", strconv.Itoa(i))...))
		}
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
