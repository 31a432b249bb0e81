package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/ledger"
)

// forgetLedger, in the annotation that forgets effects, ends the wait for a restored application's ledger.
const forgetLedger = "ledger"

// openLedger lets an application from a backup wait for its ledger, for as long as its timeout.
func (a *application) openLedger(ctx context.Context, object *v1alpha1.TeloApplication) error {
	if a.awaitingSince.IsZero() || object.Spec.Suspend {
		a.awaitingSince = time.Now()
	}
	left := time.Until(a.awaitingSince.Add(object.Spec.TimeoutOrDefault()))
	patient := left > 0 && object.DeletionTimestamp == nil && !slices.Contains(toForget(object), forgetLedger)
	opened, err := a.r.ledgers.Open(ctx, object, patient)
	a.withheld = errors.Is(err, ledger.ErrWithheld)
	switch {
	case err == nil:
		a.ledger = opened
	case errors.Is(err, ledger.ErrAwaited):
		a.r.wakeAfter(a.key, left)
		return fmt.Errorf("%w. After spec.timeout it goes on without, and runs every action again; spec.suspend holds that off. "+
			"To go on now: kubectl annotate telo %s -n %s %s=%s", err, a.key.Name, a.key.Namespace, v1alpha1.ForgetAnnotation, forgetLedger)
	}
	return err
}

// reviewLedger is for an application that is gone.
func (r *Reconciler) reviewLedger(ctx context.Context, key types.NamespacedName) error {
	isUnclaimed, err := r.ledgers.Review(ctx, key)
	switch {
	case isUnclaimed:
		r.showUnclaimed(ctx, key, ledger.NoApplication, nil)
	case err == nil:
		r.showUnclaimed(ctx, key, "", nil)
	}
	return err
}

// showUnclaimed tells an administrator of a ledger that no application has, once. With no reason it looks
// for one that came late, of which the application, if there is one, hears too.
func (r *Reconciler) showUnclaimed(ctx context.Context, key types.NamespacedName, why ledger.Unclaimed, app *writer) {
	secret := r.ledgers.Secret(key)
	if why == "" {
		if late, _ := r.ledgers.Late(ctx, key); late != "" {
			why, secret.Name = ledger.CameLate, late
		}
	}
	if !r.unclaimed.set(key, why) || why == "" {
		return
	}
	message := fmt.Sprintf("the ledger of %s has no application, and is kept for one. To clear it: kubectl delete secrets -n %s -l %s",
		key, secret.Namespace, ledger.Selector(key))
	switch why {
	case ledger.NoApplication:
	case ledger.AwaitsApproval:
		message = fmt.Sprintf("the ledger of %s is from an earlier namespace of that name, and the application waits; its status says how to approve or clear it", key)
	case ledger.CameLate:
		message = fmt.Sprintf("a ledger of %s was restored after the application had started afresh. It is not merged, and its head is kept as the Secret %s/%s",
			key, secret.Namespace, secret.Name)
		if app != nil {
			app.event(corev1.EventTypeWarning, "LedgerUnclaimed", message)
		}
	}
	r.log.Info(message, "reason", why)
	r.recorder.Eventf(secret, nil, corev1.EventTypeWarning, "LedgerUnclaimed", string(why), "%s", message)
}

var unclaimedLedger = prometheus.NewDesc("telo_ledger_unclaimed", "1 for each ledger that no application has taken up.",
	[]string{"namespace", "application", "reason"}, nil)

// unclaimedLedgers is a prometheus.Collector. It is safe for concurrent use.
type unclaimedLedgers struct {
	mu  sync.Mutex
	why map[types.NamespacedName]ledger.Unclaimed
}

// set reports whether the reason is news. An empty one removes the ledger.
func (u *unclaimedLedgers) set(key types.NamespacedName, why ledger.Unclaimed) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	was := u.why[key]
	if u.why == nil {
		u.why = map[types.NamespacedName]ledger.Unclaimed{}
	}
	u.why[key] = why
	if why == "" {
		delete(u.why, key)
	}
	return was != why
}

func (u *unclaimedLedgers) in(namespace string) (requests []reconcile.Request) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for key := range u.why {
		if key.Namespace == namespace {
			requests = append(requests, reconcile.Request{NamespacedName: key})
		}
	}
	return requests
}

func (*unclaimedLedgers) Describe(out chan<- *prometheus.Desc) { out <- unclaimedLedger }

func (u *unclaimedLedgers) Collect(out chan<- prometheus.Metric) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for key, why := range u.why {
		out <- prometheus.MustNewConstMetric(unclaimedLedger, prometheus.GaugeValue, 1, key.Namespace, key.Name, string(why))
	}
}
