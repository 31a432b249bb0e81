package kernel

import (
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// maxAncestors bounds how deep applications run inside each other.
const maxAncestors = 8

// ChildProgram returns the application that the resource names in its field with the annotation
// x-telo-application-source.
func (r *Resource) ChildProgram() (*program.Program, error) {
	n := r.node
	for n.decl.Forwards {
		n = n.in.owner
	}
	if child := r.app.program.Children[n.decl]; child != nil {
		return child, nil
	}
	return nil, fault.New(fault.ManifestInvalid, "%s names no application", n.decl.KindName)
}

// NewChild prepares a boot of an application that runs inside this one, on a host made by [Host.Child]. The
// two count against the same limits, and the secrets of each are removed from what either reports. The
// health of the child's resources is reported as the parent's.
func (r *Resource) NewChild(compiled *program.Program, host Host) (*App, error) {
	if host.ancestors > maxAncestors {
		return nil, fault.Limit("applications may run inside each other %d deep", maxAncestors)
	}
	host.WatchBacklog = r.backlogsOfChild()
	return r.app.runtime.newApp(compiled, host, r.app)
}
