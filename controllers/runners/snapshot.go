package runners

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/pods"
)

// snapshot is a runner as one reconcile finds it. Only its Deployment changes, when that is written.
type snapshot struct {
	id     pods.Identity
	demand fleet.Demand
	// teloRunner is nil if there is none, as for every dedicated runner.
	teloRunner *v1alpha1.TeloRunner
	// ending is set if the runner's own namespace is being deleted, or gone. It never is for a stand-in.
	ending bool
	// The pods belong to the cache.
	pods.Workload
}

// snapshot reads the caches, so that pods are observed while the API server is away.
func (r *Reconciler) snapshot(ctx context.Context, key fleet.Key) (*snapshot, error) {
	s, cached := &snapshot{id: r.options.identify(key), demand: r.fleet.Demand(key)}, r.clients.Cached
	if !key.Undoing {
		namespace := metadataOf("Namespace")
		found, err := get(ctx, cached, "", key.Namespace, namespace)
		if !found && err == nil {
			found, err = get(ctx, r.clients.Live, "", key.Namespace, namespace) // It is gone, or new.
		}
		if err != nil {
			return nil, err
		}
		s.ending = !found || namespace.DeletionTimestamp != nil
	}
	if !key.Dedicated {
		teloRunner := &v1alpha1.TeloRunner{}
		if found, err := get(ctx, cached, key.Namespace, key.Name, teloRunner); err != nil {
			return nil, err
		} else if found {
			s.teloRunner = teloRunner
		}
	}
	deployment := &appsv1.Deployment{}
	if found, err := get(ctx, cached, s.id.Namespace, s.id.DeploymentName(), deployment); err != nil {
		return nil, err
	} else if found && s.id.Owns(deployment) {
		s.Deployment = deployment
	}
	var list corev1.PodList
	if err := cached.List(ctx, &list, client.InNamespace(s.id.Namespace), client.MatchingLabels(s.id.Labels()), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	s.Pods = list.Items
	pods.SortByAge(s.Pods)
	return s, nil
}

func (s *snapshot) isNeeded() bool { return len(s.demand.Users) > 0 }

// isIdle reports whether the runner is neither wanted nor there.
func (s *snapshot) isIdle() bool { return !s.isNeeded() && s.Deployment == nil && len(s.Pods) == 0 }

// replicas is nil if the count is to stay as it is.
func (s *snapshot) replicas() *int32 {
	switch {
	case s.id.Key.Undoing:
		return new(int32(1))
	case s.demand.Dedicated != nil:
		return s.demand.Dedicated.Replicas
	case s.teloRunner != nil:
		return s.teloRunner.Spec.Replicas
	case !s.id.Key.Dedicated && s.id.Key.Name == v1alpha1.DefaultRunner:
		return new(int32(1))
	}
	return nil
}

func (s *snapshot) wanted() int32 { return ptr.Deref(s.replicas(), pods.Replicas(s.Deployment)) }

// podLabels returns the label sets that the runner's pods have, or will have with a template.
func (s *snapshot) podLabels(template *corev1.PodTemplateSpec) (sets []labels.Set) {
	if template != nil {
		sets = append(sets, template.Labels)
	}
	if s.Deployment != nil && pods.Selector().Matches(labels.Set(s.Deployment.Spec.Template.Labels)) {
		sets = append(sets, s.Deployment.Spec.Template.Labels)
	}
	for i := range s.Pods {
		sets = append(sets, s.Pods[i].Labels)
	}
	return sets
}

// get reports whether the object exists.
func get(ctx context.Context, reader client.Reader, namespace, name string, object client.Object) (bool, error) {
	err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object)
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// metadataOf returns an empty object of a kind that the cache holds only the metadata of.
func metadataOf(kind string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
}
