package controllers

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/owned"
	"github.com/telo-operator/telo-operator/internal/validators"
)

// `kubectl delete --cascade=orphan` shows only as a finalizer, which the garbage collector removes once it
// has taken the owner references off what the application owns. That takes a moment, and waits for no
// manager. So the lasting sign is the validators' ConfigMap, without its owner reference.

// isOrphaning reports whether a deletion was asked to leave the application's dependents.
func (a *application) isOrphaning(ctx context.Context, object *v1alpha1.TeloApplication) (bool, error) {
	a.noteOrphaning(object)
	if a.orphaning.Load() || a.checkedOrphaning {
		return a.orphaning.Load(), nil
	}
	witness := configMapStub()
	err := a.r.clients.Live.Get(ctx, types.NamespacedName{Namespace: a.key.Namespace, Name: validators.Name(object)}, witness)
	if client.IgnoreNotFound(err) != nil {
		return false, err
	}
	a.checkedOrphaning = true
	if err == nil && owned.By(object, witness) && metav1.GetControllerOfNoCopy(witness) == nil {
		a.orphaning.Store(true)
	}
	return a.orphaning.Load(), nil
}

func (a *application) noteOrphaning(object client.Object) {
	if object.GetUID() == a.uid && object.GetDeletionTimestamp() != nil && slices.Contains(object.GetFinalizers(), metav1.FinalizerOrphanDependents) {
		a.orphaning.Store(true)
	}
}

// noteOrphaning sees every version of an application, of which a pass may miss some.
func (r *Reconciler) noteOrphaning(object client.Object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if a := r.apps[client.ObjectKeyFromObject(object)]; a != nil {
		a.noteOrphaning(object)
	}
}

// dropWitness keeps the ConfigMap from outliving an orphaned application, and from misleading the next of its name.
func (a *application) dropWitness(ctx context.Context, object *v1alpha1.TeloApplication) error {
	if !a.orphaning.Load() {
		return nil
	}
	return a.r.clients.Remove(ctx, a.r.clients.Live, object, validators.Name(object), configMapStub())
}

func configMapStub() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}}
}

// anchorOf returns the UID of the namespace if other applications depend on this one: see owned.Anchor.
func (r *Reconciler) anchorOf(ctx context.Context, object *v1alpha1.TeloApplication, namespace types.UID) types.UID {
	if len(r.requests(ctx, referringTo(v1alpha1.Kind, object)...)) == 0 {
		return ""
	}
	return namespace
}
