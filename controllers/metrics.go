package controllers

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/metrics"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// Collectors returns the reconciler's metrics, for the caller to register.
func (r *Reconciler) Collectors() []prometheus.Collector {
	return []prometheus.Collector{metrics.Validators(r.relayed.read), &r.metrics, &r.unclaimed}
}

// measure goes by the status that users see, so that an alert and `kubectl describe` agree.
func (a *application) measure(object *v1alpha1.TeloApplication, shown *v1alpha1.TeloApplicationStatus, next *plan.Plan) {
	state := metrics.State{
		Ready:     meta.IsStatusConditionTrue(shown.Conditions, v1alpha1.ReadyCondition),
		Stalled:   meta.IsStatusConditionTrue(shown.Conditions, v1alpha1.StalledCondition),
		Unhealthy: meta.IsStatusConditionFalse(shown.Conditions, v1alpha1.HealthyCondition),
		Suspended: object.Spec.Suspend, Refusals: len(next.Outcome.Refusing),
	}
	if head := next.Ledger; head != nil {
		state.Effects = len(head.Effects)
	}
	a.metrics.Show(state)
}

// relay shows the metrics of a child process as the manager's own. Pods are scraped themselves.
func (r *Reconciler) relay(from fleet.Key, pulse *runner.Pulse) {
	if r.placement.isPods(from) {
		return
	}
	for name, traffic := range pulse.Traffic {
		if app := r.metrics.Get(from.Namespace, name); app != nil {
			app.AddTraffic(traffic)
		}
	}
	for name, backlogs := range pulse.Backlogs {
		if app := r.metrics.Get(from.Namespace, name); app != nil {
			app.Backlogs.Relay(backlogs)
		}
	}
	r.relayed.add(pulse.Validators)
}

type relayedCounts struct {
	mu     sync.Mutex
	counts runner.ValidatorCounts
}

func (r *relayedCounts) add(more runner.ValidatorCounts) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counts.Compiles += max(more.Compiles, 0)
	r.counts.Hits += max(more.Hits, 0)
	r.counts.Misses += max(more.Misses, 0)
}

func (r *relayedCounts) read() runner.ValidatorCounts {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.counts
}
