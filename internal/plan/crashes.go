package plan

import (
	"fmt"
	"time"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/runner"
)

const (
	// maxCrashes is how often a revision may end its runner while it alone is booting.
	maxCrashes = 2
	// A suspect comes back after its siblings have, and later each time.
	firstSuspicion, lastSuspicion = 2 * time.Second, 5 * time.Minute
)

// noteCrashes holds the end of a runner against the application. That costs it a delay and a boot
// alone, and is recorded if no other application can have been the cause.
func (d *draft) noteCrashes() {
	for _, crash := range d.Crashes {
		message := "its runner " + crash.How + " while this application was the busiest"
		if crash.Booting != "" {
			message = fmt.Sprintf("its runner %s while the revision %s was booting", crash.How, crash.Booting)
		}
		d.Memory.Suspicion = Suspicion{Booting: crash.Booting, Message: message, Backoff: d.Memory.Suspicion.next(d.Now, firstSuspicion, lastSuspicion)}
		d.Warnings = append(d.Warnings, message)
		if crash.Sole && crash.Booting != "" {
			// This comes first, since the crash is not seen again.
			d.Change = ledger.Blame{Revision: crash.Booting, Request: d.request, How: crash.How, Count: d.head.CrashesOf(crash.Booting, d.request).Count + 1}
		}
	}
}

// isSuspected reports whether a revision is to boot alone.
func (d *draft) isSuspected(id string) bool {
	suspicion := d.Memory.Suspicion
	isRecent := suspicion.Count > 0 && d.Now.Sub(suspicion.Until) < lastSuspicion
	return isRecent && suspicion.Booting == id || d.head.CrashesOf(id, "").Count > 0
}

// backingOff returns why a revision may not boot yet, or nil. With "" it is about undoing.
func (d *draft) backingOff(id string) *runner.Problem {
	suspicion := d.Memory.Suspicion
	if suspicion.Booting != "" && suspicion.Booting != id || !d.await(suspicion.Until) {
		return nil
	}
	return retryable(v1alpha1.RunnerCrashedReason, "%s; it is tried again after a delay", suspicion.Message)
}

// crashedOut returns why a revision is not booted any more, or nil.
func (w *world) crashedOut(id string) *runner.Problem {
	crashed := w.head.CrashesOf(id, w.request)
	if crashed.Count < maxCrashes {
		return nil
	}
	return final(v1alpha1.RunnerCrashedReason, "its runner %s while the revision %s alone was booting, %d times. Change the application, or give "+
		"the runner more memory and retry: kubectl annotate telo %s -n %s --overwrite %s=\"$(date +%%s)\"",
		crashed.How, id, crashed.Count, w.App.Name, w.App.Namespace, v1alpha1.RequestedAtAnnotation)
}
