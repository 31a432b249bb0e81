package objects

import (
	"cmp"
	"context"
	"maps"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// observe returns what a boot is told of an object, which may be nil.
func (o *Object) observe(ctx context.Context, live *unstructured.Unstructured) (seen runner.Observation, err error) {
	known, _ := o.ledger.Lookup(o.ID())
	if end := o.recordedEnd(known); end != nil {
		if live, err = o.endedJob(end, live); err != nil {
			return seen, err
		}
	}
	if live == nil {
		return runner.Observation{Missing: true}, nil
	}
	seen.Leaving = live.GetDeletionTimestamp() != nil
	seen.Established = known.State == effects.Done && known.Object != nil && !known.Object.Unproven && o.ledger.Head().Ready == o.boot.Revision
	switch {
	case o.isJob() && (o.isDeclaredJob(known, live) || o.boot.Purpose == runner.Resume):
		judgeJob(live, &seen)
	case o.isJob():
		seen.Progress = "it is still that of an earlier declaration"
	case !o.awaitsConsumer(ctx, live):
		judge(live, &seen)
	}
	seen.Object = encode(withoutManagers(live.Object))
	return seen, nil
}

func judge(live *unstructured.Unstructured, seen *runner.Observation) {
	verdict, err := status.Compute(live)
	switch {
	case err != nil:
		seen.Progress = err.Error()
	case verdict.Status != status.CurrentStatus:
		seen.Progress, seen.Failed = cmp.Or(verdict.Message, verdict.Status.String()), verdict.Status == status.FailedStatus
	case isCore(live, "Pod") && phaseOf(live) == string(corev1.PodFailed):
		// To kstatus a pod that has ended is current, however it did.
		seen.Progress, seen.Failed = verdict.Message, true
	}
}

func isCore(live *unstructured.Unstructured, kind string) bool {
	return live.GetAPIVersion() == "v1" && live.GetKind() == kind
}

func phaseOf(live *unstructured.Unstructured) any {
	return valueAt(live.Object, []string{"status", "phase"})
}

func isPendingClaim(live *unstructured.Unstructured) bool {
	return live != nil && isCore(live, "PersistentVolumeClaim") && phaseOf(live) == string(corev1.ClaimPending)
}

// awaitsConsumer tells a claim that is bound only once a pod uses it, and so must not hold that pod up.
// The manager reads the class itself: that takes a right which no Role in a namespace can give.
func (o *Object) awaitsConsumer(ctx context.Context, live *unstructured.Unstructured) bool {
	const selectedNode = "volume.kubernetes.io/selected-node"
	if !isPendingClaim(live) || live.GetAnnotations()[selectedNode] != "" {
		return false
	}
	name, _, _ := unstructured.NestedString(live.Object, "spec", "storageClassName")
	class := &storagev1.StorageClass{}
	return name != "" && o.cluster.live.Get(ctx, types.NamespacedName{Name: name}, class) == nil &&
		class.VolumeBindingMode != nil && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
}

// withoutManagers leaves its argument as it is.
func withoutManagers(object map[string]any) map[string]any {
	metadata, _ := object["metadata"].(map[string]any)
	object, metadata = maps.Clone(object), maps.Clone(metadata)
	delete(metadata, "managedFields")
	object["metadata"] = metadata
	return object
}
