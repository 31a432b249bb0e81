//go:build linux

package controllers_test

import (
	"context"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/internal/pods"
)

// controlDeployments stands for the controllers of Deployments and ReplicaSets, and for the garbage
// collector. Like them, it leaves a write that fails to its next round.
func (n *node) controlDeployments(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(2 * tick) {
		var deployments appsv1.DeploymentList
		if n.cache.List(ctx, &deployments, client.MatchingLabelsSelector{Selector: pods.Selector()}) != nil {
			continue
		}
		for i := range deployments.Items {
			n.roll(ctx, &deployments.Items[i])
		}
		n.endPods(ctx, n.podsWhere(func(p *pod) bool {
			return !p.ending && !slices.ContainsFunc(deployments.Items, func(d appsv1.Deployment) bool { return d.UID == p.deployment.UID })
		}))
	}
}

// roll takes one step of a rolling update that lets no pod be unavailable.
func (n *node) roll(ctx context.Context, d *appsv1.Deployment) {
	wanted, template := int(*d.Spec.Replicas), pods.Digest(d.Spec.Template)
	surge, err := intstr.GetScaledValueFromIntOrPercent(d.Spec.Strategy.RollingUpdate.MaxSurge, wanted, true)
	assert.NoError(n.f, err)
	availableBy := time.Now().Add(-time.Duration(d.Spec.MinReadySeconds) * time.Second)
	matching := func(isNew, isAvailable bool) []*pod {
		return n.podsWhere(func(p *pod) bool {
			available := !p.readySince.IsZero() && p.readySince.Before(availableBy)
			return p.deployment.UID == d.UID && !p.ending && isNew == (p.template == template) && isAvailable == available
		})
	}
	// The pods that go first come first.
	starting, available := matching(true, false), matching(true, true)
	oldAvailable := matching(false, true)
	updated, old := slices.Concat(starting, available), slices.Concat(matching(false, false), oldAvailable)

	status := appsv1.DeploymentStatus{
		ObservedGeneration: d.Generation, Replicas: int32(len(updated) + len(old)), UpdatedReplicas: int32(len(updated)),
		ReadyReplicas: int32(len(available) + len(oldAvailable)), AvailableReplicas: int32(len(available) + len(oldAvailable)),
	}
	switch {
	case len(updated) > wanted:
		n.endPods(ctx, updated[:len(updated)-wanted])
	case len(updated) < wanted && len(updated)+len(old) < wanted+surge:
		if err := n.createPod(ctx, d); err != nil {
			status.Conditions = []appsv1.DeploymentCondition{{
				Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue, Reason: "FailedCreate", Message: pods.RefusalOf(err.Error()),
			}}
		}
	default:
		n.endPods(ctx, old[:max(0, len(old)+len(available)-wanted)])
	}
	if !equality.Semantic.DeepEqual(status, d.Status) {
		d.Status = status
		_ = cluster.Client.Status().Update(ctx, d)
	}
}

// createPod also schedules it. The node has no labels, so it matches no selector.
func (n *node) createPod(ctx context.Context, d *appsv1.Deployment) error {
	template := d.Spec.Template.DeepCopy()
	object := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	object.Namespace, object.GenerateName = d.Namespace, d.Name+"-"
	if len(object.Spec.NodeSelector) == 0 {
		object.Spec.NodeName = "node"
	}
	if err := cluster.Client.Create(ctx, object); err != nil {
		return err
	}
	p := &pod{name: object.Name, ip: randomLoopback(), deployment: d.DeepCopy(), template: pods.Digest(d.Spec.Template)}
	n.change(func() { n.pods = append(n.pods, p) })
	n.running.Go(func() { (&kubelet{node: n, pod: p, object: object}).run(ctx) })
	return nil
}

func (n *node) endPods(ctx context.Context, doomed []*pod) {
	for _, p := range doomed {
		err := cluster.Client.Delete(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: p.deployment.Namespace, Name: p.name}})
		if client.IgnoreNotFound(err) == nil {
			n.change(func() { p.ending = true })
		}
	}
}
