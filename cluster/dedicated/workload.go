// Package dedicated runs a revision in pods of its own: it makes the Deployment and what its pods
// mount, and tells how they are doing.
package dedicated

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telo-operator/telo-operator/cluster/dedicated/pod"
	"github.com/telo-operator/telo-operator/cluster/ledger"
	"github.com/telo-operator/telo-operator/cluster/ports"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Unsupported is the code of what cannot run in dedicated pods.
const Unsupported = "ERR_NOT_DEDICATED"

const (
	httpServer = "builtin.http-server/Server"
	moveIt     = "put it in a shared application, and name that in spec.dependsOn"
)

// Workload is all that the pods of one revision are made from. It is not changed.
type Workload struct {
	Revision *ledger.Revision
	// Ports are in order, and have no address.
	Ports []ports.Port

	packed  pod.Packed
	digest  string
	secrets *kernel.Redactor
}

// Check returns why a program cannot run in pods, which come and go, and keep no ledger.
func Check(compiled *program.Program, isJob bool) (errs fault.Diagnostics) {
	for _, module := range compiled.Modules {
		for r := range module.Resources() {
			if r.Kind.Is("builtin.kube/Object") || r.Kind.Is("builtin.effect/Action") {
				errs.Errorf(Unsupported, r.Name, r.At, "a dedicated application cannot have a durable effect such as %s; %s", r.KindName, moveIt)
			}
		}
	}
	if root := compiled.Root; isJob {
		errs.Errorf(Unsupported, root.Name, root.Document.At, "no target is a service, and a job would run again in every pod; %s", moveIt)
	}
	return errs
}

// NewWorkload bakes and packs a revision that has its imports. app is prepared and never started:
// it knows the ports and the secrets.
func NewWorkload(ctx context.Context, runtime *kernel.Runtime, key types.NamespacedName, revision *ledger.Revision,
	compiled *program.Program, app *kernel.App,
) (*Workload, error) {
	w := &Workload{Revision: revision, Ports: portsOf(compiled, app.Ports()), secrets: app.Secrets()}
	bundle := pod.Bundle{
		Namespace: key.Namespace, Name: key.Name, Revision: revision.ID, Entry: revision.Entry,
		Sensitive: revision.Sensitive, Files: revision.Files, Imports: revision.Imports, Env: revision.Env,
	}
	for _, port := range w.Ports {
		bundle.Ports = append(bundle.Ports, port.Port)
	}
	bundle.Bake(ctx, runtime)
	var err error
	if w.packed, err = bundle.Pack(); err != nil {
		return nil, fmt.Errorf("cannot pack the revision: %w", err)
	}
	w.digest = w.packed.Digest()
	return w, ctx.Err()
}

// portsOf returns the ports that are known without booting: the declared ones, and those that a
// server has as a plain number.
func portsOf(compiled *program.Program, declared *value.Map) (found []ports.Port) {
	add := func(name string, number any) {
		if port, isNumber := value.AsInt(number); isNumber && port > 0 && port <= 65535 {
			found = ports.Merge(found, []ports.Port{{Name: ports.NameOf(name, uint16(port)), Port: int32(port)}})
		}
	}
	for _, input := range compiled.Root.Ports {
		if input.Declaration.Text("protocol") != "udp" {
			add(input.Name, declared.At(input.Name))
		}
	}
	for _, module := range compiled.Modules {
		for r := range module.Resources() {
			if r.Kind.Is(httpServer) && !pod.IsLoopback(r.Config.Text("host")) {
				add("", r.Config.At("port"))
			}
		}
	}
	slices.SortFunc(found, func(a, b ports.Port) int { return cmp.Compare(a.Port, b.Port) })
	return found
}

// bundle names what the pods mount, within the application.
func (w *Workload) bundle() string { return w.digest[:16] }
