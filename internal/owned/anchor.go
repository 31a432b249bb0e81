package owned

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Anchor makes an object's namespace, which has the given UID, a second owner of it. With no UID it
// removes that owner.
//
// In a foreground deletion the garbage collector deletes what an application owns at once, whatever
// finalizers the application has. It spares only an object with another owner. So what must serve until
// the application's dependents are gone is anchored, and it is then up to the manager to delete it.
func Anchor(object metav1.Object, namespace types.UID) {
	owners := slices.DeleteFunc(object.GetOwnerReferences(), isAnchor)
	if namespace != "" {
		owners = append(owners, metav1.OwnerReference{APIVersion: "v1", Kind: "Namespace", Name: object.GetNamespace(), UID: namespace})
	}
	object.SetOwnerReferences(owners)
}

// IsAnchored reports whether the garbage collector leaves an object when its application is gone.
func IsAnchored(object metav1.Object) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), isAnchor)
}

func isAnchor(owner metav1.OwnerReference) bool {
	return owner.APIVersion == "v1" && owner.Kind == "Namespace"
}
