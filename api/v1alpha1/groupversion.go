package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is the kind of a TeloApplication.
const Kind = "TeloApplication"

// GroupVersion is the group and version of these types.
var GroupVersion = schema.GroupVersion{Group: "telo.run", Version: "v1alpha1"}

// AddToScheme registers these types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &TeloApplication{}, &TeloApplicationList{}, &TeloRunner{}, &TeloRunnerList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
