package controllers

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// clock times the way of one spec and revision to readiness.
type clock struct {
	intent, revision, request string
	started                   time.Time
	// carried is set if the timeout had passed before the manager started.
	carried bool
}

// watch starts the clock again if what is asked for has changed.
func (c *clock) watch(p *pass) {
	now := clock{intent: p.intent(), request: p.request, started: c.started, carried: c.carried}
	if p.desired != nil {
		now.revision = p.desired.ID
	}
	if now != *c {
		now.started, now.carried = time.Now(), c.intent == "" && timedOutAlready(p.object, now.revision)
		*c = now
	}
}

func (c *clock) restart() { c.started = time.Now() }

// stop is for an application that is ready. Its next trouble gets a whole timeout.
func (c *clock) stop() { c.started, c.carried = time.Time{}, false }

func timedOutAlready(app *v1alpha1.TeloApplication, revision string) bool {
	stalled := meta.FindStatusCondition(app.Status.Conditions, v1alpha1.StalledCondition)
	return stalled != nil && stalled.Reason == v1alpha1.TimedOutReason &&
		stalled.ObservedGeneration == app.Generation && (revision == "" || revision == app.Status.Revision)
}

// timedOut reports whether the spec's timeout has passed since a moment, which is now if it is zero.
// If not, it arranges a pass for then.
func (p *pass) timedOut(since *time.Time) bool {
	if since.IsZero() {
		*since = time.Now()
	}
	return !p.await(since.Add(p.object.Spec.TimeoutOrDefault()))
}
