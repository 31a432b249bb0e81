package dedicated

import (
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/dedicated/pod"
	"github.com/telo-operator/telo-operator/cluster/owned"
)

// minReadySeconds lets the proxies learn of a new pod before an old one is stopped.
const minReadySeconds = 2

// Deployer writes the Deployments of dedicated applications, each named as its application is.
type Deployer struct {
	Clients owned.Clients
	// Image has `telo` on its PATH.
	Image string
}

// Change is what to make of a Deployment. What is zero stays as it is.
type Change struct {
	Workload *Workload
	Replicas *int32
	// Retry replaces the pods if it differs from the last one given.
	Retry string
}

// Apply returns the Deployment as it is afterwards, and writes nothing if it is as it should be. Without
// a workload the Deployment must exist. If a name is taken, it returns an *owned.ConflictError.
func (d Deployer) Apply(ctx context.Context, app client.Object, change Change) (*appsv1.Deployment, error) {
	if w := change.Workload; w != nil {
		configMap := &corev1.ConfigMap{Immutable: new(true), BinaryData: map[string][]byte{pod.BundleFile: w.packed.Bundle}}
		secret := &corev1.Secret{Immutable: new(true), Data: map[string][]byte{pod.EnvironmentFile: w.packed.Environment}}
		if err := errors.Join(d.store(ctx, app, w, "ConfigMap", configMap), d.store(ctx, app, w, "Secret", secret)); err != nil {
			return nil, err
		}
	}
	deployment := &appsv1.Deployment{}
	return deployment, d.Clients.Ensure(ctx, app, app.GetName(), deployment, func() {
		spec := &deployment.Spec
		if change.Workload != nil {
			describe(spec, app.GetName(), change.Workload.template(app.GetName(), d.Image))
		}
		if change.Replicas != nil {
			spec.Replicas = new(*change.Replicas)
		}
		if change.Retry != "" {
			metav1.SetMetaDataAnnotation(&spec.Template.ObjectMeta, v1alpha1.RequestedAtAnnotation, change.Retry)
		}
	})
}

// describe keeps the template's annotations, so that `kubectl rollout restart` works. A field that a
// revision drops is not missed by the comparison, since the labels change with the revision.
func describe(spec *appsv1.DeploymentSpec, app string, template corev1.PodTemplateSpec) {
	spec.Selector, spec.MinReadySeconds = &metav1.LabelSelector{MatchLabels: owned.Labels(app)}, minReadySeconds
	// What older ReplicaSets mounted is deleted, so there is nothing to go back to.
	spec.RevisionHistoryLimit = new(int32(0))
	spec.Strategy = appsv1.DeploymentStrategy{
		Type:          appsv1.RollingUpdateDeploymentStrategyType,
		RollingUpdate: &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt32(0)), MaxSurge: new(intstr.FromString("25%"))},
	}
	if !equality.Semantic.DeepDerivative(template, spec.Template) {
		spec.Template.Labels, spec.Template.Spec = template.Labels, template.Spec
	}
}

// store creates an immutable object unless it exists. Its name tells its content.
func (d Deployer) store(ctx context.Context, app client.Object, w *Workload, kind string, object client.Object) error {
	key := client.ObjectKey{Namespace: app.GetNamespace(), Name: objectName(app.GetName(), w.bundle())}
	existing := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
	err := d.Clients.Cached.Get(ctx, key, existing)
	if apierrors.IsNotFound(err) {
		err = d.Clients.Live.Get(ctx, key, existing)
	}
	if apierrors.IsNotFound(err) {
		object.SetNamespace(key.Namespace)
		object.SetName(key.Name)
		object.SetLabels(map[string]string{bundleLabel: w.bundle()})
		owned.Mark(app, object)
		return d.Clients.Cached.Create(ctx, object)
	}
	if err == nil && !owned.By(app, existing) {
		return &owned.ConflictError{Kind: kind, Name: key.Name}
	}
	return err
}

// Prune deletes the bundles that are neither a workload's, nor mounted by the Deployment or a pod.
func (d Deployer) Prune(ctx context.Context, app client.Object, seen *Observation, workloads ...*Workload) error {
	var used []string
	if seen.Deployment != nil {
		used = append(used, seen.Deployment.Spec.Template.Labels[bundleLabel])
	}
	for i := range seen.pods {
		used = append(used, seen.pods[i].Labels[bundleLabel])
	}
	for _, w := range workloads {
		used = append(used, w.bundle())
	}
	return d.deleteBundles(ctx, d.Clients.Cached, app, used)
}

// Remove deletes the Deployment and every bundle. Its pods drain, and need no bundle for that.
func (d Deployer) Remove(ctx context.Context, app client.Object) error {
	if err := d.deleteBundles(ctx, d.Clients.Live, app, nil); err != nil {
		return err
	}
	return d.Clients.Remove(ctx, d.Clients.Live, app, app.GetName(), &appsv1.Deployment{})
}

func (d Deployer) deleteBundles(ctx context.Context, reader client.Reader, app client.Object, used []string) error {
	for _, kind := range []string{"ConfigMap", "Secret"} {
		list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind + "List"}}
		if err := reader.List(ctx, list, client.InNamespace(app.GetNamespace()), client.MatchingLabels(owned.Labels(app.GetName()))); err != nil {
			return err
		}
		for _, item := range list.Items {
			bundle := item.Labels[bundleLabel]
			if item.Name != objectName(app.GetName(), bundle) || !owned.By(app, &item) || slices.Contains(used, bundle) || item.DeletionTimestamp != nil {
				continue
			}
			item.APIVersion, item.Kind = "v1", kind
			if err := d.Clients.Cached.Delete(ctx, &item, client.Preconditions{UID: &item.UID}); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}
