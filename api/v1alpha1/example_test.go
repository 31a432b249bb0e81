package v1alpha1_test

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

func ExampleAddToScheme() {
	scheme := runtime.NewScheme()
	err := v1alpha1.AddToScheme(scheme)
	if err != nil {
		panic(err)
	}
	kinds, _, err := scheme.ObjectKinds(&v1alpha1.TeloApplication{})
	fmt.Println(kinds, err)
	// Output: [telo.run/v1alpha1, Kind=TeloApplication] <nil>
}

// Ready counts only if the status is about the present spec.
func ExampleTeloApplication() {
	isReady := func(app *v1alpha1.TeloApplication) bool {
		return app.Status.ObservedGeneration == app.Generation &&
			meta.IsStatusConditionTrue(app.Status.Conditions, v1alpha1.ReadyCondition)
	}
	app := &v1alpha1.TeloApplication{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "shop", Generation: 1},
		Spec:       v1alpha1.TeloApplicationSpec{Manifest: "kind: Telo.Application\nmetadata: { name: Shop }\n"},
		Status: v1alpha1.TeloApplicationStatus{
			ObservedGeneration: 1,
			Conditions:         []metav1.Condition{{Type: v1alpha1.ReadyCondition, Status: metav1.ConditionTrue}},
		},
	}
	fmt.Println(isReady(app))

	app.Generation++ // The API server does this when the spec is edited.
	fmt.Println(isReady(app))
	// Output:
	// true
	// false
}
