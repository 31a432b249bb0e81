package runners

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/owned"
	"github.com/telo-operator/telo-operator/internal/pods"
)

// blueprint is what a runner's pods are to be.
type blueprint struct {
	template *corev1.PodTemplateSpec
	// claim is to be made unless it exists. It is nil if the runner has none, or the user has named one.
	claim *corev1.PersistentVolumeClaim
}

// configure joins the install's options with what the tenant has asked for, in a TeloRunner or for a
// dedicated runner. Either may be nil.
func configure(ctx context.Context, clients owned.Clients, options *Options, id pods.Identity,
	teloRunner *v1alpha1.TeloRunner, dedicated *fleet.Dedicated,
) (b blueprint, err error) {
	r := pods.Runner{Identity: id, Image: options.Image, AllowEgress: options.AllowEgress}
	switch {
	case dedicated != nil:
		r.Pods, r.ServiceAccount, r.Settings = dedicated.Pods, dedicated.ServiceAccount, dedicated.Settings
	case teloRunner != nil:
		spec := teloRunner.Spec
		r.Pods = v1alpha1.PodSettings{Resources: spec.Resources, VolumeClaimName: spec.VolumeClaimName, PodTemplate: spec.PodTemplate}
	case id.Key.Name != v1alpha1.DefaultRunner && !id.Key.Undoing:
		return b, refuse("the TeloRunner %s does not exist; create it, or change spec.runner", id.Key.Name)
	}
	if options.givesClaims() && r.Pods.VolumeClaimName == "" && !id.Key.Dedicated && !id.Key.Undoing {
		b.claim = claimFor(id, options)
		r.Pods.VolumeClaimName = b.claim.Name
	}
	for i := range options.PullSecrets {
		r.PullSecrets = append(r.PullSecrets, corev1.LocalObjectReference{Name: id.PullSecretName(i)})
	}
	var ranges corev1.LimitRangeList
	if err := clients.Cached.List(ctx, &ranges, client.InNamespace(id.Namespace)); err != nil {
		return b, err
	}
	r.LimitRanges = ranges.Items

	b.template, err = r.Template()
	if err != nil {
		return b, refuse("%s", err)
	}
	if len(r.PullSecrets) == 0 {
		return b, nil
	}
	// Admission adds the pull secrets of a pod's account only if the pod names none.
	account := &corev1.ServiceAccount{}
	if _, err := get(ctx, clients.Live, id.Namespace, cmp.Or(b.template.Spec.ServiceAccountName, "default"), account); err != nil {
		return b, err
	}
	r.PullSecrets = append(r.PullSecrets, account.ImagePullSecrets...)
	b.template, err = r.Template()
	return b, err
}

// claimFor gives the claim no owner, because files outlive their applications.
func claimFor(id pods.Identity, options *Options) *corev1.PersistentVolumeClaim {
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: id.Namespace, Name: id.Name(), Labels: id.Labels()},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: options.claimSize()}},
		},
	}
	if options.ClaimClass != "" {
		claim.Spec.StorageClassName = new(options.ClaimClass)
	}
	return claim
}
