package controllers

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/text"
)

// An application may have a burst of Events of each reason about its objects, and then one in so long.
const objectEventBurst, objectEventEvery = 10, time.Minute

// eventLimits go by reason, so that a fight hides no prune. It is safe for concurrent use.
type eventLimits struct {
	mu       sync.Mutex
	byReason map[string]*rate.Limiter
}

func (l *eventLimits) allow(reason string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byReason == nil {
		l.byReason = map[string]*rate.Limiter{}
	}
	if l.byReason[reason] == nil {
		l.byReason[reason] = rate.NewLimiter(rate.Every(objectEventEvery), objectEventBurst)
	}
	return l.byReason[reason].Allow()
}

// objectEvent tells what was done to an object. Any goroutine may call it.
func (a *application) objectEvent(reason string, record effects.Record, what string) {
	if !a.eventLimits.allow(reason) {
		return
	}
	message := text.Printable(record.Description+" "+what, text.MaxMessage)
	a.log.Info(message, "reason", reason)
	// The recorder counts Events with one reference as repeats, whatever their text.
	about := &corev1.ObjectReference{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind, Namespace: a.key.Namespace, Name: a.key.Name, UID: a.uid,
		FieldPath: text.Clip(record.Resource, text.MaxName),
	}
	a.r.recorder.Eventf(about, nil, corev1.EventTypeNormal, reason, reason+" "+record.ID, "%s", message)
}
