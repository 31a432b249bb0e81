package controllers

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// neighbour returns a cached application of this namespace, which must not be changed, or nil.
func (p *pass) neighbour(ctx context.Context, name string) *v1alpha1.TeloApplication {
	found := &v1alpha1.TeloApplication{}
	if p.r.clients.Cached.Get(ctx, types.NamespacedName{Namespace: p.key.Namespace, Name: name}, found, client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	return found
}

// unmetDependency returns why a new revision may not start yet, or nil.
func (p *pass) unmetDependency(ctx context.Context) *problem {
	if cycle := p.pathTo(ctx, p.key.Name, p.object, map[string]bool{}); cycle != nil {
		return final(v1alpha1.DependencyCycleReason, "spec.dependsOn has a cycle: %s → %s", p.key.Name, strings.Join(cycle, " → "))
	}
	for _, dependency := range p.object.Spec.DependsOn {
		switch other := p.neighbour(ctx, dependency.Name); {
		case other == nil:
			return passing(v1alpha1.DependencyNotReadyReason, "the application %s, which this one depends on, does not exist", dependency.Name)
		case !isReady(other):
			return passing(v1alpha1.DependencyNotReadyReason, "the application %s, which this one depends on, is not Ready", dependency.Name)
		}
	}
	return nil
}

func isReady(app *v1alpha1.TeloApplication) bool {
	return app.DeletionTimestamp == nil && app.Status.ObservedGeneration == app.Generation &&
		meta.IsStatusConditionPresentAndEqual(app.Status.Conditions, v1alpha1.ReadyCondition, metav1.ConditionTrue)
}

// pathTo returns the names along a chain of dependencies from an application to a name, or nil.
func (p *pass) pathTo(ctx context.Context, goal string, from *v1alpha1.TeloApplication, seen map[string]bool) []string {
	for _, dependency := range from.Spec.DependsOn {
		if dependency.Name == goal {
			return []string{goal}
		}
		if seen[dependency.Name] {
			continue
		}
		seen[dependency.Name] = true
		if next := p.neighbour(ctx, dependency.Name); next != nil {
			if rest := p.pathTo(ctx, goal, next, seen); rest != nil {
				return append([]string{dependency.Name}, rest...)
			}
		}
	}
	return nil
}

// leavingDependents returns the dependents that are being deleted, and so go first. In a cycle none does.
func (p *pass) leavingDependents(ctx context.Context) (names []string, _ error) {
	var dependents v1alpha1.TeloApplicationList
	err := p.r.clients.Cached.List(ctx, &dependents, append(referringTo(v1alpha1.Kind, p.object), client.UnsafeDisableDeepCopy)...)
	for i := range dependents.Items {
		other := &dependents.Items[i]
		leaving := other.DeletionTimestamp != nil && slices.Contains(other.Finalizers, v1alpha1.Finalizer)
		if leaving && p.pathTo(ctx, other.Name, p.object, map[string]bool{}) == nil {
			names = append(names, other.Name)
		}
	}
	slices.Sort(names)
	return names, err
}
