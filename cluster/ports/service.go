package ports

import (
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/cluster/owned"
)

// sliceManager keeps Kubernetes' own controllers away from our EndpointSlices.
const sliceManager = "telo.run"

// Publish makes the application's Service lead to the ports that it holds, and to those of its pods
// while it moves into them. If the name is taken, it returns an *owned.ConflictError.
func (t *Table) Publish(ctx context.Context, clients owned.Clients, app client.Object, pods ...Port) error {
	key := client.ObjectKeyFromObject(app)
	routes := t.routes(key)
	if len(routes) == 0 || !t.advertise.IsValid() {
		return PublishPods(ctx, clients, app, pods)
	}
	ports := make([]Port, len(routes))
	for i, r := range routes {
		ports[i] = Port{Name: r.name, Port: int32(r.port)}
	}
	err := ensureService(ctx, clients, app, Merge(ports, pods), len(pods) > 0)
	if _, taken := errors.AsType[*owned.ConflictError](err); taken {
		// A slice joins a Service by name, and would take a share of the other one's traffic.
		return errors.Join(err, RemoveEndpoints(ctx, clients, app))
	} else if err != nil {
		return err
	}
	slice := &discoveryv1.EndpointSlice{}
	return clients.Ensure(ctx, app, sliceName(app), slice, func() { t.describe(slice, key.Name, routes) })
}

// PublishPods makes the application's Service lead to its pods alone. If they have no port, it stays as
// it is, but for the route to the manager.
func PublishPods(ctx context.Context, clients owned.Clients, app client.Object, pods []Port) error {
	if len(pods) == 0 {
		return RemoveEndpoints(ctx, clients, app)
	}
	return errors.Join(ensureService(ctx, clients, app, pods, true), RemoveEndpoints(ctx, clients, app))
}

// Merge adds the ports whose numbers are new. One whose name is taken is named after its number.
func Merge(ports, more []Port) []Port {
	for _, port := range more {
		if slices.ContainsFunc(ports, func(p Port) bool { return p.Name == port.Name }) {
			port.Name = numberedName(uint16(port.Port))
		}
		if !slices.ContainsFunc(ports, func(p Port) bool { return p.Port == port.Port }) {
			ports = append(ports, port)
		}
	}
	return ports
}

func (t *Table) describe(slice *discoveryv1.EndpointSlice, service string, routes []route) {
	slice.Labels = labels.Merge(slice.Labels, labels.Set{discoveryv1.LabelServiceName: service, discoveryv1.LabelManagedBy: sliceManager})
	slice.AddressType = discoveryv1.AddressTypeIPv4
	if t.advertise.Is6() {
		slice.AddressType = discoveryv1.AddressTypeIPv6
	}
	slice.Endpoints = []discoveryv1.Endpoint{{
		Addresses: []string{t.advertise.String()}, Conditions: discoveryv1.EndpointConditions{Ready: new(true)},
	}}
	slice.Ports = make([]discoveryv1.EndpointPort, len(routes))
	for i, r := range routes {
		slice.Ports[i] = discoveryv1.EndpointPort{Name: &r.name, Protocol: new(corev1.ProtocolTCP), Port: new(int32(r.target.Port()))}
	}
}

// ensureService sets the ports and the selector of the application's Service. It leaves the rest
// alone, so the Service keeps its address, and a type that somebody gave it.
func ensureService(ctx context.Context, clients owned.Clients, app client.Object, ports []Port, hasPods bool) error {
	service := &corev1.Service{}
	return clients.Ensure(ctx, app, app.GetName(), service, func() {
		// The selector outlasts the pods. Without it, Kubernetes would stop updating their endpoints,
		// and leave the last ones in place.
		selector := owned.Labels(app.GetName())
		if !hasPods && !maps.Equal(service.Spec.Selector, selector) {
			selector = nil
		}
		wanted := make([]corev1.ServicePort, len(ports))
		for i, port := range ports {
			if at := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port.Port }); at >= 0 {
				wanted[i] = service.Spec.Ports[at]
			}
			wanted[i].Name, wanted[i].Protocol = port.Name, corev1.ProtocolTCP
			wanted[i].Port, wanted[i].TargetPort = port.Port, intstr.FromInt32(port.Port)
			if selector != nil {
				// By name, a port leads only to the pods that have it.
				wanted[i].TargetPort = intstr.FromString(numberedName(uint16(port.Port)))
			}
		}
		service.Spec.Ports, service.Spec.Selector = wanted, selector
	})
}

// RemoveEndpoints stops the application's Service from leading to the manager.
func RemoveEndpoints(ctx context.Context, clients owned.Clients, app client.Object) error {
	return clients.Remove(ctx, clients.Cached, app, sliceName(app), &discoveryv1.EndpointSlice{})
}

// Withdraw removes the application's Service and EndpointSlice, if reader shows them. A finalizer calls
// it: a deletion may orphan them, and they would then lead to whichever application gets the port next.
func Withdraw(ctx context.Context, clients owned.Clients, reader client.Reader, app client.Object) error {
	return errors.Join(
		clients.Remove(ctx, reader, app, sliceName(app), &discoveryv1.EndpointSlice{}),
		clients.Remove(ctx, reader, app, app.GetName(), &corev1.Service{}),
	)
}

func sliceName(app client.Object) string { return app.GetName() + "-shared" }
