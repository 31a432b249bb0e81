package analysis

import (
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
)

const targetsCapability = "TEMPLATE_TARGETS_CAPABILITY"

// checkTargets checks the list of resources that a templated kind starts.
func (d definition) checkTargets() {
	if !d.has("targets") || d.Body == nil || d.Body.Block.Definition != d.Kind {
		return
	}
	if !isStartable(d.Kind) {
		d.fail(targetsCapability, d.Node.Locate("targets"), "'targets:' needs the capability Telo.Service or Telo.Runnable, since nothing runs another kind")
	}
	if d.has("run") {
		d.fail("TEMPLATE_TARGETS_WITH_RUN", d.Node.Locate("targets"), "'targets:' cannot co-exist with 'run:'; list that resource among the targets")
	}
	for _, named := range d.Body.Started {
		switch target := bodyResource(d.Body, named.Name); {
		case target == nil:
			d.failUnknown("TEMPLATE_TARGET_UNKNOWN", named.Node.At, "'targets:' names '%s', which is not among the kind's 'resources:'", named.Name, bodyNames(d.Body))
		case target.Kind != nil && target.Kind.Capability != nil && !isStartable(target.Kind) && named.Node.Shape == manifest.Map:
			d.fail(targetsCapability, named.Node.At, "'targets:' declares a %s, which is neither a Telo.Service nor a Telo.Runnable", target.KindName)
		}
	}
}

func isStartable(kind *program.Kind) bool {
	return kind.Is(program.Service) || kind.Is(program.Runnable)
}

// checkDispatchForms warns of a target that is named without `!ref`, in a module whose language has that.
func (d definition) checkDispatchForms() {
	if d.Body == nil || d.Body.Block.Definition != d.Kind || !d.Module.Speaks(program.DispatchByReference) {
		return
	}
	for _, verb := range sortedKeys(d.Body.Targets) {
		if target := d.Body.Targets[verb]; target.Node.Tag != manifest.TagRef && target.NameExpr == nil && !d.lenient {
			d.fixedBy("!ref "+target.Name).warn("DEPRECATED_TEMPLATE_DISPATCH_FORM", target.Node.At, "write `%s: !ref %s`", verb, target.Name)
		}
	}
}
