package controllers

import (
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/metrics"
)

// Collectors returns the reconciler's metrics, for the caller to register.
func (r *Reconciler) Collectors() []prometheus.Collector {
	return []prometheus.Collector{r.validators, &r.metrics}
}

// measure goes by the status that users see, so that an alert and `kubectl describe` agree.
func (p *pass) measure(shown *v1alpha1.TeloApplicationStatus, o outcome) {
	p.metrics.Show(metrics.State{
		Ready:     meta.IsStatusConditionTrue(shown.Conditions, v1alpha1.ReadyCondition),
		Stalled:   meta.IsStatusConditionTrue(shown.Conditions, v1alpha1.StalledCondition),
		Suspended: p.object.Spec.Suspend,
		Effects:   len(o.head.Effects), Refusals: len(o.refusing),
	})
}
