package runners

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/internal/pods"
)

// provide writes the objects of a runner that is needed. If its pods cannot be as they should, the
// present ones stay, and are still scaled, kept reachable and given certificates.
func (r *Reconciler) provide(ctx context.Context, s *snapshot, m *memory) error {
	w := r.writerFor(s)
	secrets := secretWriter{writer: w, verified: m.secrets}
	if s.id.Key.Dedicated && s.demand.Dedicated == nil && !s.id.Key.Undoing {
		// The application is moving away. Its pods stay as they are, and must stay reachable.
		if s.Deployment == nil {
			return nil
		}
		return errors.Join(secrets.ensureCertificate(ctx, r.fleet), w.ensureManagerAccess(ctx, r.options.StateNamespace, s.podLabels(nil)))
	}
	if s.id.Key.Undoing && s.Deployment == nil {
		if err := r.allowStandIn(ctx, s.id.Key.Namespace); err != nil {
			return err
		}
	}
	b, blocked := configure(ctx, r.clients, &r.options, s.id, s.teloRunner, s.demand.Dedicated)
	if blocked != nil && s.Deployment == nil {
		return blocked
	}
	blocked = errors.Join(blocked, secrets.ensureCertificate(ctx, r.fleet), w.ensureClaim(ctx, b.claim))

	// These come before the Deployment, so that a new pod finds them. It is of some use without them.
	podLabels := s.podLabels(b.template)
	others := errors.Join(
		secrets.ensurePullSecrets(ctx, r.options.StateNamespace, r.options.PullSecrets),
		secrets.ensureKept(ctx, s.demand.Dedicated),
		w.ensureManagerAccess(ctx, r.options.StateNamespace, podLabels),
		w.ensureDisruptionBudget(ctx, s.wanted(), podLabels),
	)
	if blocked == nil {
		blocked = w.deploy(ctx, s, func(d *appsv1.Deployment) { s.id.Describe(d, b.template, s.replicas()) })
	}
	if blocked != nil && s.Deployment != nil {
		return errors.Join(blocked, others, w.scale(ctx, s))
	}
	if blocked == nil && pods.IsRolledOut(s.Deployment) {
		return errors.Join(others, w.deleteBundles(ctx))
	}
	return errors.Join(blocked, others)
}

// allowStandIn asks the API server itself, since a stand-in escapes the tenant's NetworkPolicies.
func (r *Reconciler) allowStandIn(ctx context.Context, tenant string) error {
	namespace := metadataOf("Namespace")
	found, err := get(ctx, r.clients.Live, "", tenant, namespace)
	if found && namespace.DeletionTimestamp == nil {
		return refuse("the namespace %s is not being deleted, so nothing may run for it elsewhere", tenant)
	}
	return err
}

func (w writer) deploy(ctx context.Context, s *snapshot, mutate func(*appsv1.Deployment)) error {
	deployment, err := ensure(ctx, w, w.id.DeploymentName(), mutate)
	if err == nil {
		s.Deployment = deployment
	}
	return err
}

// scale changes only the count of a Deployment that exists.
func (w writer) scale(ctx context.Context, s *snapshot) error {
	if s.wanted() == pods.Replicas(s.Deployment) {
		return nil
	}
	return w.deploy(ctx, s, func(d *appsv1.Deployment) { d.Spec.Replicas = new(s.wanted()) })
}

// ensureClaim never changes a claim. One that a user has made under that name is mounted as it is.
func (w writer) ensureClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if claim == nil {
		return nil
	}
	for _, reader := range []client.Reader{w.clients.Cached, w.clients.Live} {
		if found, err := get(ctx, reader, claim.Namespace, claim.Name, &corev1.PersistentVolumeClaim{}); found || err != nil {
			return err
		}
	}
	return classify(claim, w.clients.Cached.Create(ctx, claim))
}

func (w writer) ensureManagerAccess(ctx context.Context, managerNamespace string, podLabels []labels.Set) error {
	var policies networkingv1.NetworkPolicyList
	if err := w.clients.Cached.List(ctx, &policies, client.InNamespace(w.id.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	access := w.id.ManagerAccess(managerNamespace, podLabels, policies.Items)
	if access == nil {
		return w.delete(ctx, w.clients.Cached, w.id.Name(), &networkingv1.NetworkPolicy{})
	}
	_, err := ensure(ctx, w, w.id.Name(), func(policy *networkingv1.NetworkPolicy) {
		policy.OwnerReferences, policy.Spec = access.OwnerReferences, access.Spec
	})
	return err
}

func (w writer) ensureDisruptionBudget(ctx context.Context, replicas int32, podLabels []labels.Set) error {
	var budgets policyv1.PodDisruptionBudgetList
	if err := w.clients.Cached.List(ctx, &budgets, client.InNamespace(w.id.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	spec := w.id.DisruptionBudget(replicas, podLabels, budgets.Items)
	if spec == nil {
		return w.delete(ctx, w.clients.Cached, w.id.Name(), &policyv1.PodDisruptionBudget{})
	}
	_, err := ensure(ctx, w, w.id.Name(), func(budget *policyv1.PodDisruptionBudget) { budget.Spec = *spec })
	return err
}
