package forecast

import (
	"context"
	"path"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/objects"
	"github.com/telo-operator/telo-operator/internal/resolve"
)

var (
	applicationKind = v1alpha1.GroupVersion.WithKind(v1alpha1.Kind).GroupKind()
	secretKind      = schema.GroupKind{Kind: resolve.SecretKind}
	namespaceKind   = schema.GroupKind{Kind: "Namespace"}
)

// givenObject is one of those that the user would apply.
type givenObject struct {
	place   objects.Place
	written *unstructured.Unstructured
	// before is nil if it does not exist, and after too if that is not known.
	before, after *unstructured.Unstructured
	// refusal is the lack of a right to read it, or to have the API server try it.
	refusal error
}

type givenObjects []*givenObject

// core returns the given object of a kind in the core group, or nil.
func (all givenObjects) core(kind, namespace, name string) *givenObject {
	return all.at(objects.Place{Kind: schema.GroupKind{Kind: kind}, Namespace: namespace, Name: name})
}

// at returns the given object in a place, or nil.
func (all givenObjects) at(wanted objects.Place) *givenObject {
	wanted.Resource = schema.GroupResource{}
	// Of two that name one object, the last stands.
	for _, given := range slices.Backward(all) {
		if given.place == wanted {
			return given
		}
	}
	return nil
}

// changeAny reports whether an object that matches may be created or changed.
func (all givenObjects) changeAny(matches func(objects.Place) bool) bool {
	return slices.ContainsFunc(all, func(given *givenObject) bool { return matches(given.place) && given.mayChange() })
}

func (g *givenObject) mayChange() bool { return g.after == nil || differ(g.before, g.after) }

func (g *givenObject) steps() []Step {
	step := Step{Verb: Change, Subject: describePlace(g.place), change: &change{before: g.before, after: g.after, isGiven: true}}
	switch {
	case g.after == nil:
		return []Step{{Verb: Unknown, Subject: step.Subject, Reason: reasonOf(g.refusal)}}
	case !g.mayChange():
		return nil
	case g.before == nil:
		// The user has that very text.
		step.Verb, step.change = Create, nil
	}
	if g.refusal != nil {
		step.Reason = "whether the API server accepts this cannot be known: " + reasonOf(g.refusal)
	}
	return []Step{step}
}

// try does to one object what kubectl apply would, as a dry run.
func (p *planner) try(ctx context.Context, object *unstructured.Unstructured, all []*unstructured.Unstructured) (*givenObject, error) {
	given := &givenObject{place: placeOf(object), written: object}
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(object.GroupVersionKind())
	p.secrets.learnObject(object)
	switch err := p.client.Get(ctx, client.ObjectKeyFromObject(object), live); {
	case lacksRight(err):
		given.refusal = err
		return given, nil
	case err == nil:
		given.before = live
		p.secrets.learnObject(live)
	case !apierrors.IsNotFound(err):
		return nil, err
	}
	after, err := p.dryRun(ctx, object, given.before)
	isNamespace := func(other *unstructured.Unstructured) bool {
		return placeOf(other) == objects.Place{Kind: namespaceKind, Name: object.GetNamespace()}
	}
	switch {
	case lacksRight(err):
		given.refusal = err
		after, err = appliedLocally(object, given.before)
	case lacksNamespace(err) && slices.ContainsFunc(all, isNamespace):
		after, err = appliedLocally(object, nil)
	case err != nil:
		err = p.secrets.hideIn(err)
	}
	given.after = after
	return given, err
}

func (p *planner) dryRun(ctx context.Context, object, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	dry := client.WithFieldValidation(client.WithFieldOwner(client.NewDryRunClient(p.client), p.FieldManager), metav1.FieldValidationStrict)
	result := object.DeepCopy()
	if p.ServerSide {
		data, err := object.MarshalJSON()
		if err != nil {
			return nil, err
		}
		return result, dry.Patch(ctx, result, client.RawPatch(types.ApplyPatchType, data), &client.PatchOptions{Force: &p.ForceConflicts})
	}
	if live == nil {
		return result, dry.Create(ctx, result)
	}
	kind, patch, err := threeWayPatch(object, live)
	if err != nil {
		return nil, err
	}
	return result, dry.Patch(ctx, result, client.RawPatch(kind, patch))
}

// threeWayPatch is that of a client-side apply, which removes what was applied last time and is not now.
func threeWayPatch(object, live *unstructured.Unstructured) (types.PatchType, []byte, error) {
	last := live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]
	// The annotation would be written too, which keeps the others' annotations from being removed as a whole.
	object = object.DeepCopy()
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[corev1.LastAppliedConfigAnnotation] = last
	object.SetAnnotations(annotations)
	modified, err := object.MarshalJSON()
	if err != nil {
		return "", nil, err
	}
	current, err := live.MarshalJSON()
	if err != nil {
		return "", nil, err
	}
	if builtIn := strategyOf(object); builtIn != nil {
		patch, err := strategicpatch.CreateThreeWayMergePatch([]byte(last), modified, current, builtIn, true)
		return types.StrategicMergePatchType, patch, err
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(last), modified, current)
	return types.MergePatchType, patch, err
}

// strategyOf returns how the lists of a built-in kind are merged, and nil for any other kind.
func strategyOf(object *unstructured.Unstructured) strategicpatch.LookupPatchMeta {
	typed, err := clientgoscheme.Scheme.New(object.GroupVersionKind())
	if err != nil {
		return nil
	}
	strategy, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return nil
	}
	return strategy
}

// appliedLocally does without the API server, and so without its defaults.
func appliedLocally(object, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	result := object.DeepCopy()
	if live != nil {
		_, patch, err := threeWayPatch(object, live)
		if err != nil {
			return nil, err
		}
		merged, err := live.MarshalJSON()
		if err != nil {
			return nil, err
		}
		if builtIn := strategyOf(object); builtIn != nil {
			merged, err = strategicpatch.StrategicMergePatchUsingLookupPatchMeta(merged, patch, builtIn)
		} else {
			merged, err = jsonpatch.MergePatch(merged, patch)
		}
		if err != nil {
			return nil, err
		}
		if err := result.UnmarshalJSON(merged); err != nil {
			return nil, err
		}
	}
	folded(result.Object, encoded)
	return result, nil
}

func placeOf(object *unstructured.Unstructured) objects.Place {
	return objects.Place{Kind: object.GroupVersionKind().GroupKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

func describe(object *unstructured.Unstructured) string { return describePlace(placeOf(object)) }

func describePlace(place objects.Place) string {
	return place.Kind.Kind + " " + path.Join(place.Namespace, place.Name)
}
