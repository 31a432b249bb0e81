package pods

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/telo-operator/telo-operator/internal/runner"
)

// managerLabels are on the manager's pods, in both kinds of install.
var managerLabels = map[string]string{"app.kubernetes.io/name": "telo-operator"}

// DisruptionBudget returns the spec that the runner needs, or nil. The eviction API refuses a pod that
// has two budgets, so there is none where a user's budget selects a pod with one of these label sets.
func (id Identity) DisruptionBudget(replicas int32, podLabels []labels.Set, budgets []policyv1.PodDisruptionBudget) *policyv1.PodDisruptionBudgetSpec {
	if replicas < 2 {
		return nil
	}
	for i := range budgets {
		budget := &budgets[i]
		if !id.isMine(budget) && slices.ContainsFunc(podLabels, selects(budget.Spec.Selector)) {
			return nil
		}
	}
	return &policyv1.PodDisruptionBudgetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: id.Labels()}, MaxUnavailable: new(intstr.FromInt32(1)),
		// A pod that serves nothing must not hold up a drain.
		UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
	}
}

// ManagerAccess returns a policy that admits the manager to the pods that other policies isolate, or
// nil if none does. podLabels has the label sets of the runner's pods, present and to come.
//
// Any policy isolates the pods that it selects. So this one selects no pod that is not isolated
// already, and belongs to the policies that call for it: it goes with them while the manager is away.
func (id Identity) ManagerAccess(managerNamespace string, podLabels []labels.Set, policies []networkingv1.NetworkPolicy) *networkingv1.NetworkPolicy {
	access, isolated := &networkingv1.NetworkPolicy{}, sets.New[string]()
	for i := range policies {
		policy := &policies[i]
		if id.isMine(policy) || !slices.Contains(policy.Spec.PolicyTypes, networkingv1.PolicyTypeIngress) {
			continue
		}
		selected := selects(&policy.Spec.PodSelector)
		for _, set := range podLabels {
			if selected(set) {
				isolated.Insert(set[templateLabel])
			}
		}
		if slices.ContainsFunc(podLabels, selected) {
			access.OwnerReferences = append(access.OwnerReferences, metav1.OwnerReference{
				APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: "NetworkPolicy", Name: policy.Name, UID: policy.UID,
			})
		}
	}
	if isolated.Len() == 0 {
		return nil
	}
	slices.SortFunc(access.OwnerReferences, func(a, b metav1.OwnerReference) int { return cmp.Compare(a.Name, b.Name) })
	access.Spec = networkingv1.NetworkPolicySpec{
		PodSelector: metav1.LabelSelector{MatchLabels: id.Labels(), MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: templateLabel, Operator: metav1.LabelSelectorOpIn, Values: sets.List(isolated)},
		}},
		PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
		Ingress: []networkingv1.NetworkPolicyIngressRule{{
			From: []networkingv1.NetworkPolicyPeer{{
				NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: managerNamespace}},
				PodSelector:       &metav1.LabelSelector{MatchLabels: labels.Merge(managerLabels, nil)},
			}},
			Ports: []networkingv1.NetworkPolicyPort{{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromInt32(runner.ControlPort))}},
		}},
	}
	return access
}

func (id Identity) isMine(policy metav1.Object) bool {
	return policy.GetName() == id.Name() && id.Owns(policy)
}

func selects(selector *metav1.LabelSelector) func(labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return func(set labels.Set) bool { return err == nil && parsed.Matches(set) }
}
