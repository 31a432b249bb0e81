// Package owned marks the objects that the manager generates for an application, and tells them
// from other people's.
package owned

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// Label holds the name of the application that an object was generated for. Unlike an owner
// reference, it survives a restore from a backup.
const Label = "telo.run/generated-for"

// Clients are the manager's two ways to the API server.
type Clients struct {
	// Cached reads from the manager's informers, and writes.
	Cached client.Client
	// Live reads from the API server.
	Live client.Reader
}

// ConflictError reports that a name is taken by an object that is not the application's.
type ConflictError struct {
	Kind, Name string
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("the %s %s exists and is not this application's; delete it, or rename the application", e.Kind, e.Name)
}

// Labels returns those of the objects generated for one application, and of its pods.
func Labels(app string) map[string]string { return map[string]string{Label: app} }

// Selector matches every generated object.
func Selector() labels.Selector {
	exists, err := labels.NewRequirement(Label, selection.Exists, nil)
	utilruntime.Must(err)
	return labels.NewSelector().Add(*exists)
}

// By reports whether an object was generated for app, or for an earlier application of its name.
func By(app, object metav1.Object) bool {
	controller := metav1.GetControllerOfNoCopy(object)
	return metav1.IsControlledBy(object, app) || object.GetLabels()[Label] == app.GetName() &&
		(controller == nil || controller.Kind == v1alpha1.Kind && controller.Name == app.GetName())
}

// Mark makes a new object, or one that passes By, the application's. It copies none of the
// application's labels: Argo CD and Flux would take the object for one of theirs, and prune it.
func Mark(app, object metav1.Object) {
	object.SetLabels(labels.Merge(object.GetLabels(), Labels(app.GetName())))
	controller := metav1.NewControllerRef(app, v1alpha1.GroupVersion.WithKind(v1alpha1.Kind))
	if current := metav1.GetControllerOfNoCopy(object); current != nil {
		*current = *controller
	} else {
		object.SetOwnerReferences(append(object.GetOwnerReferences(), *controller))
	}
}
