package pods

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	strictjson "sigs.k8s.io/json"
)

// maxOverlay bounds the work of a merge, which grows with the square of a list's length.
const maxOverlay = 64 << 10

// overlay lays a user's podTemplate over ours.
//
// It need not judge what the pod may do. The ReplicaSet controller creates the pod in the user's own
// namespace, so it meets the same admission as that of a Deployment which the user had made.
func overlay(base *corev1.PodTemplateSpec, patch *runtime.RawExtension) (*corev1.PodTemplateSpec, error) {
	if patch == nil || len(patch.Raw) == 0 {
		return base, nil
	}
	if len(patch.Raw) > maxOverlay {
		return nil, fmt.Errorf("it has more than %d KiB", maxOverlay>>10)
	}
	merged, err := merge(base, patch.Raw)
	if err != nil {
		return nil, err
	}
	if !equality.Semantic.DeepEqual(merged.ObjectMeta, metav1.ObjectMeta{Labels: merged.Labels, Annotations: merged.Annotations}) {
		return nil, errors.New("its metadata may have only labels and annotations")
	}
	for _, name := range slices.Sorted(maps.Keys(labels.Merge(base.Labels, merged.Labels))) {
		ours, isOurs := base.Labels[name]
		if strings.HasPrefix(name, labelPrefix) && (!isOurs || merged.Labels[name] != ours) {
			return nil, fmt.Errorf("the label %s is the operator's to set", name)
		}
	}
	switch container := containerOf(merged); {
	case container == nil:
		return nil, fmt.Errorf("it removes the container %s", ContainerName)
	case len(container.Args) > 0:
		return nil, fmt.Errorf("the args of the container %s are the operator's to set", ContainerName)
	}
	return merged, nil
}

func merge(base *corev1.PodTemplateSpec, patch []byte) (_ *corev1.PodTemplateSpec, err error) {
	// The library panics on some shapes, such as a map where a list's merge key belongs.
	defer func() {
		if recover() != nil {
			err = errors.New("it does not have the shape of a pod's template")
		}
	}()
	original, err := json.Marshal(base)
	if err != nil {
		return nil, err
	}
	patched, err := strategicpatch.StrategicMergePatch(original, patch, base)
	if err != nil {
		return nil, err
	}
	merged := &corev1.PodTemplateSpec{}
	unknown, err := strictjson.UnmarshalStrict(patched, merged)
	if err == nil && len(unknown) > 0 {
		err = unknown[0]
	}
	return merged, err
}
