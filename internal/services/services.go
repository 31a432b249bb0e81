// Package services keeps the Service that leads to an application's runner.
package services

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/internal/owned"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// Publish sets the selector and the ports of the application's Service, in one write. It leaves the
// rest alone, so the Service keeps its address, and a type that somebody gave it. If the name is taken,
// it returns an *owned.ConflictError.
func Publish(ctx context.Context, clients owned.Clients, app client.Object, anchor types.UID, selector map[string]string, ports []runner.Port) error {
	service := &corev1.Service{}
	return clients.Ensure(ctx, app, app.GetName(), service, func() {
		wanted := make([]corev1.ServicePort, len(ports))
		for i, port := range ports {
			if at := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port.Port }); at >= 0 {
				wanted[i] = service.Spec.Ports[at]
			}
			wanted[i].Name, wanted[i].Protocol = port.Name, corev1.ProtocolTCP
			wanted[i].Port, wanted[i].TargetPort = port.Port, intstr.FromInt32(port.Target)
		}
		service.Spec.Ports, service.Spec.Selector = wanted, selector
		owned.Anchor(service, anchor)
		if app.GetDeletionTimestamp() != nil {
			// The garbage collector takes the application off an anchored Service, and must not wait for that again.
			metav1.GetControllerOfNoCopy(service).BlockOwnerDeletion = nil
		}
	})
}

// Withdraw removes the application's Service, if reader shows one. A finalizer calls it: a deletion may
// orphan the Service, which would then lead to whichever sibling gets its port next.
func Withdraw(ctx context.Context, clients owned.Clients, reader client.Reader, app client.Object) error {
	return clients.Remove(ctx, reader, app, app.GetName(), &corev1.Service{})
}

// WithdrawAnchored removes the Service of an application that was removed by force, if the garbage
// collector will not.
func WithdrawAnchored(ctx context.Context, clients owned.Clients, app types.NamespacedName) error {
	service := &corev1.Service{}
	if err := clients.Cached.Get(ctx, app, service); err != nil || service.Labels[owned.Label] != app.Name || !owned.IsAnchored(service) {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(clients.Cached.Delete(ctx, service, client.Preconditions{ResourceVersion: &service.ResourceVersion}))
}

// DropManagerRoute deletes the EndpointSlice by which the first release led a Service to the manager's
// own pod. That address goes to another pod sooner or later.
func DropManagerRoute(ctx context.Context, clients owned.Clients, app client.Object) error {
	slice := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: discoveryv1.SchemeGroupVersion.String(), Kind: "EndpointSlice"}}
	return clients.Remove(ctx, clients.Live, app, app.GetName()+"-shared", slice)
}
