package ports

import (
	"context"
	"errors"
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

// Publish makes the application's Service lead to the ports that it holds, or removes the Service
// if it holds none. If the name is taken, it returns an *owned.ConflictError.
func (t *Table) Publish(ctx context.Context, clients owned.Clients, app client.Object) error {
	key := client.ObjectKeyFromObject(app)
	routes := t.routes(key)
	if len(routes) == 0 || !t.advertise.IsValid() {
		return withdraw(ctx, clients, clients.Cached, app)
	}
	ports := make([]Port, len(routes))
	for i, r := range routes {
		ports[i] = Port{Name: r.name, Port: int32(r.port)}
	}
	err := EnsureService(ctx, clients, app, ports, nil)
	if _, taken := errors.AsType[*owned.ConflictError](err); taken {
		// A slice joins a Service by name, and would take a share of the other one's traffic.
		return errors.Join(err, RemoveEndpoints(ctx, clients, app))
	} else if err != nil {
		return err
	}
	slice := &discoveryv1.EndpointSlice{}
	return clients.Ensure(ctx, app, sliceName(app), slice, func() { t.describe(slice, key.Name, routes) })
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

// EnsureService sets the ports and the selector of the application's Service. It leaves the rest
// alone, so the Service keeps its address, and a type that somebody gave it.
func EnsureService(ctx context.Context, clients owned.Clients, app client.Object, ports []Port, selector map[string]string) error {
	service := &corev1.Service{}
	return clients.Ensure(ctx, app, app.GetName(), service, func() {
		wanted := make([]corev1.ServicePort, len(ports))
		for i, port := range ports {
			if at := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port.Port }); at >= 0 {
				wanted[i] = service.Spec.Ports[at]
			}
			wanted[i].Name, wanted[i].Protocol = port.Name, corev1.ProtocolTCP
			wanted[i].Port, wanted[i].TargetPort = port.Port, intstr.FromInt32(port.Port)
		}
		service.Spec.Ports, service.Spec.Selector = wanted, selector
	})
}

// RemoveEndpoints stops the application's Service from leading to the manager.
func RemoveEndpoints(ctx context.Context, clients owned.Clients, app client.Object) error {
	return clients.Remove(ctx, clients.Cached, app, sliceName(app), &discoveryv1.EndpointSlice{})
}

// Withdraw removes the application's Service and EndpointSlice. A finalizer calls it: a deletion may
// orphan them, and they would then lead to whichever application gets the port next.
func Withdraw(ctx context.Context, clients owned.Clients, app client.Object) error {
	return withdraw(ctx, clients, clients.Live, app)
}

func withdraw(ctx context.Context, clients owned.Clients, reader client.Reader, app client.Object) error {
	return errors.Join(
		clients.Remove(ctx, reader, app, sliceName(app), &discoveryv1.EndpointSlice{}),
		clients.Remove(ctx, reader, app, app.GetName(), &corev1.Service{}),
	)
}

func sliceName(app client.Object) string { return app.GetName() + "-shared" }
