package controllers

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/children"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/internal/statedir"
	"github.com/telo-operator/telo-operator/internal/targetports"
)

// placement knows where runners run: as pods, or as children of a manager that is outside a cluster.
type placement struct {
	// shared is set if shared runners are pods. Dedicated ones always are.
	shared bool
	// pods is nil if the manager has no image for them, and children if it has none of those.
	pods     fleet.Provider
	children *children.Provider
	// nowhere stands in for pods.
	nowhere  fleet.Provider
	stateDir statedir.Dir
	ports    *targetports.Table

	mu            sync.Mutex
	portsRestored bool
}

func (p *placement) isPods(key fleet.Key) bool { return p.shared || key.Dedicated }

// hasServices reports whether any application can have one. Children serve on loopback, where none can lead.
func (p *placement) hasServices() bool { return p.pods != nil }

func (p *placement) provider(key fleet.Key) fleet.Provider {
	if !p.isPods(key) {
		return p.children
	}
	return cmp.Or(p.pods, p.nowhere)
}

// place returns a revision with its runner. A namespace has one child, whichever TeloRunner is named.
func (p *placement) place(app types.NamespacedName, settings revision.Settings) plan.Placed {
	key := fleet.Key{Namespace: app.Namespace, Name: v1alpha1.DefaultRunner}
	if settings.Pods != nil {
		key.Name, key.Dedicated = app.Name, true
	} else if p.shared && settings.Runner != "" {
		key.Name = settings.Runner
	}
	return plan.Placed{Settings: settings, On: key}
}

// address returns the host:port at which clients reach a port of an application.
func (p *placement) address(app types.NamespacedName, on fleet.Key, port runner.Port) string {
	if p.isPods(on) {
		return fmt.Sprintf("%s.%s.svc:%d", app.Name, app.Namespace, port.Port)
	}
	return fmt.Sprintf("127.0.0.1:%d", port.Target)
}

// restorePorts reserves every port that a status records, before any is given out.
func (p *placement) restorePorts(ctx context.Context, cache client.Reader) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.portsRestored {
		return nil
	}
	var apps v1alpha1.TeloApplicationList
	if err := cache.List(ctx, &apps, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	for i := range apps.Items {
		app := &apps.Items[i]
		var held []runner.Port
		for _, port := range app.Status.Ports {
			if address, err := netip.ParseAddrPort(port.Address); err == nil && !p.shared {
				held = append(held, runner.Port{Port: port.Port, Target: int32(address.Port())})
			} else if p.shared && app.Spec.Dedicated == nil && port.TargetPort != 0 {
				held = append(held, runner.Port{Port: port.Port, Target: port.TargetPort})
			}
		}
		p.ports.Keep(client.ObjectKeyFromObject(app), held)
	}
	p.portsRestored = true
	return nil
}

// noImage is the provider of dedicated runners for a manager that cannot make pods. As a child, such a
// runner would have the manager's machine to itself.
type noImage struct {
	fleet *fleet.Fleet
	tasks *tasks
}

func (n noImage) Changed(key fleet.Key) {
	n.tasks.start(func() {
		n.fleet.Observe(key, fleet.Observation{Trouble: "there is no image for dedicated pods; start the manager with --runtime-image"})
	})
}

func (noImage) Replace(fleet.Key, string) {}
