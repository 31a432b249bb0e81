package runners

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/internal/owned"
)

// bundleLabel is on the ConfigMap and the Secret that a dedicated pod mounted before it was a runner.
const bundleLabel = "telo.run/bundle"

// remove deletes all of a runner but its claim. The manager must reach the pods to release them, so
// the certificate and the policy go only after they have.
func (r *Reconciler) remove(ctx context.Context, s *snapshot) error {
	w := r.writerFor(s)
	// The cache may lack a Deployment that was made a moment ago, or by an earlier release.
	if err := w.delete(ctx, r.clients.Live, s.id.DeploymentName(), &appsv1.Deployment{}); err != nil {
		return err
	}
	if len(s.Places()) > 0 {
		return nil
	}
	return errors.Join(
		w.delete(ctx, r.clients.Cached, s.id.Name(), &networkingv1.NetworkPolicy{}),
		w.delete(ctx, r.clients.Cached, s.id.Name(), &policyv1.PodDisruptionBudget{}),
		w.deleteMatching(ctx, "Secret", s.id.Labels(), func(secret metav1.Object) bool { return s.id.NamesSecret(secret.GetName()) }),
		w.deleteBundles(ctx),
	)
}

// deleteBundles deletes what an earlier release stored for a dedicated application's pods. That
// includes a copy of its secrets.
func (w writer) deleteBundles(ctx context.Context) error {
	if !w.id.Key.Dedicated || w.id.Key.Undoing {
		return nil
	}
	app := w.id.Key.Name
	isBundle := func(object metav1.Object) bool { return object.GetName() == app+"-"+object.GetLabels()[bundleLabel] }
	return errors.Join(
		w.deleteMatching(ctx, "ConfigMap", owned.Labels(app), isBundle),
		w.deleteMatching(ctx, "Secret", owned.Labels(app), isBundle),
	)
}

// deleteMatching deletes some of the runner's objects of a kind that is cached as metadata.
func (w writer) deleteMatching(ctx context.Context, kind string, labels client.MatchingLabels, matches func(metav1.Object) bool) error {
	list := &metav1.PartialObjectMetadataList{TypeMeta: metadataOf(kind + "List").TypeMeta}
	if err := w.clients.Cached.List(ctx, list, client.InNamespace(w.id.Namespace), labels); err != nil {
		return err
	}
	for i := range list.Items {
		item := &list.Items[i]
		if !matches(item) || !w.id.Owns(item) {
			continue
		}
		item.TypeMeta = metadataOf(kind).TypeMeta
		if err := deleteExactly(ctx, w.clients.Cached, item); err != nil {
			return err
		}
	}
	return nil
}
