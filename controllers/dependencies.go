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
	"github.com/telo-operator/telo-operator/internal/runner"
)

// neighbours answers questions about spec.dependsOn.
type neighbours struct {
	cache client.Reader
	of    *v1alpha1.TeloApplication
}

// named returns a cached application of this namespace, which must not be changed, or nil.
func (n neighbours) named(ctx context.Context, name string) *v1alpha1.TeloApplication {
	found := &v1alpha1.TeloApplication{}
	if n.cache.Get(ctx, types.NamespacedName{Namespace: n.of.Namespace, Name: name}, found, client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	return found
}

// unmetDependency returns why a new revision may not start yet, or nil.
func (n neighbours) unmetDependency(ctx context.Context) *runner.Problem {
	if cycle := n.pathTo(ctx, n.of.Name, n.of, map[string]bool{}); cycle != nil {
		return final(v1alpha1.DependencyCycleReason, "spec.dependsOn has a cycle: %s → %s", n.of.Name, strings.Join(cycle, " → "))
	}
	for _, dependency := range n.of.Spec.DependsOn {
		switch other := n.named(ctx, dependency.Name); {
		case other == nil:
			return retryable(v1alpha1.DependencyNotReadyReason, "the application %s, which this one depends on, does not exist", dependency.Name)
		case !isReady(other):
			return retryable(v1alpha1.DependencyNotReadyReason, "the application %s, which this one depends on, is not Ready", dependency.Name)
		}
	}
	return nil
}

func isReady(app *v1alpha1.TeloApplication) bool {
	return app.DeletionTimestamp == nil && app.Status.ObservedGeneration == app.Generation &&
		meta.IsStatusConditionPresentAndEqual(app.Status.Conditions, v1alpha1.ReadyCondition, metav1.ConditionTrue)
}

// pathTo returns the names along a chain of dependencies from an application to a name, or nil.
func (n neighbours) pathTo(ctx context.Context, goal string, from *v1alpha1.TeloApplication, seen map[string]bool) []string {
	for _, dependency := range from.Spec.DependsOn {
		if dependency.Name == goal {
			return []string{goal}
		}
		if seen[dependency.Name] {
			continue
		}
		seen[dependency.Name] = true
		if next := n.named(ctx, dependency.Name); next != nil {
			if rest := n.pathTo(ctx, goal, next, seen); rest != nil {
				return append([]string{dependency.Name}, rest...)
			}
		}
	}
	return nil
}

// leavingDependents returns the dependents that are being deleted, and so go first. In a cycle none does.
func (n neighbours) leavingDependents(ctx context.Context) (names []string, _ error) {
	var dependents v1alpha1.TeloApplicationList
	err := n.cache.List(ctx, &dependents, append(referringTo(v1alpha1.Kind, n.of), client.UnsafeDisableDeepCopy)...)
	for i := range dependents.Items {
		other := &dependents.Items[i]
		leaving := other.DeletionTimestamp != nil && slices.Contains(other.Finalizers, v1alpha1.Finalizer)
		if leaving && n.pathTo(ctx, other.Name, n.of, map[string]bool{}) == nil {
			names = append(names, other.Name)
		}
	}
	slices.Sort(names)
	return names, err
}
