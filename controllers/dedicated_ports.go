package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/cluster/ports"
)

// servesHere reports whether the Service should lead to the manager. A shared revision that is to
// replace pods gets clients only once it is ready.
func (p *pass) servesHere() bool {
	if p.serving == nil {
		return p.object.Spec.Dedicated == nil || p.ledger == nil
	}
	return !p.serving.place().dedicated
}

// podPorts returns the ports of the revisions that have pods. While one is not compiled, as after a
// restart, status stands in for it, so that the Service stays.
func (p *pass) podPorts() (found []ports.Port) {
	serving, attempt := p.serving.place().workload, p.attempt.place().workload
	if serving != nil {
		found = ports.Merge(found, serving.Ports)
	}
	if attempt != nil {
		found = ports.Merge(found, attempt.Ports)
	}
	servingIsKnown := serving != nil || p.serving == nil || p.serving.place().shared()
	if p.ledger == nil || p.needsPods() && (!servingIsKnown || serving == nil && attempt == nil) {
		for _, port := range p.object.Status.Ports {
			if port.Address == p.serviceAddress(port.Port) {
				found = ports.Merge(found, []ports.Port{ports.Port(port)})
			}
		}
	}
	slices.SortFunc(found, func(a, b ports.Port) int { return cmp.Compare(a.Port, b.Port) })
	for i := range found {
		found[i].Address = p.serviceAddress(found[i].Port)
	}
	return found
}

func (p *pass) serviceAddress(port int32) string {
	return fmt.Sprintf("%s.%s.svc:%d", p.key.Name, p.key.Namespace, port)
}

// ports returns all that the Service has.
func (p *pass) ports() []ports.Port {
	if p.servesHere() {
		return ports.Merge(p.r.ports.Ports(p.key), p.podPorts())
	}
	return p.podPorts()
}

func (p *pass) publishService(ctx context.Context) error {
	switch {
	case p.needsNoService():
		return ports.Withdraw(ctx, p.r.clients, p.r.clients.Cached, p.object)
	case p.servesHere():
		return p.r.ports.Publish(ctx, p.r.clients, p.object, p.podPorts()...)
	}
	return ports.PublishPods(ctx, p.r.clients, p.object, p.podPorts())
}

// needsNoService does not go by ports that are merely unknown, as after a restore without status. A
// Service that is made again loses its address and its type.
func (p *pass) needsNoService() bool {
	known := p.rolledBack()
	if p.serving != nil {
		known = p.serving.progress().phase == ready || p.serving.place().workload != nil
	}
	return known && len(p.podPorts()) == 0 && (len(p.ports()) == 0 || !p.r.ports.Advertised().IsValid())
}
