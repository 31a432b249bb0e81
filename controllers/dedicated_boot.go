package controllers

import (
	"context"
	"errors"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/dedicated"
	"github.com/telo-operator/telo-operator/cluster/dedicated/pod"
	"github.com/telo-operator/telo-operator/cluster/ledger"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// placement is where a boot's revision runs. A resumed boot knows once it has read the ledger.
type placement struct {
	known, dedicated bool
	// workload is what the pods are made from, once the revision is compiled.
	workload *dedicated.Workload
}

// place returns nothing known for no boot.
func (b *boot) place() placement {
	if b == nil {
		return placement{}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.placement
}

func (b *boot) learnPlacement(revision *ledger.Revision) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.placement.known, b.placement.dedicated = true, revision.Pods != nil
}

func (p placement) shared() bool { return p.known && !p.dedicated }

// prepareWorkload is all that a dedicated boot does by itself. From then on the pass writes its
// Deployment, and reads its progress from the pods.
func (b *bootRun) prepareWorkload(ctx context.Context, app *kernel.App) error {
	if errs := dedicated.Check(b.program, !hasService(b.program)); len(errs) > 0 {
		b.advance(func(p *progress) { p.valid, p.resources = false, diagnosticStatuses(errs) })
		return final(v1alpha1.InvalidSpecReason, "%s", describeAll(errs, fault.Diagnostic.String))
	}
	if b.app.r.deployer.Image == "" {
		return final(v1alpha1.PodFailedReason, "there is no image for dedicated pods; start the manager with --runtime-image")
	}
	workload, err := dedicated.NewWorkload(ctx, b.app.r.runtime, b.app.key, b.revision, b.program, app)
	if err != nil {
		return err
	}
	if b.purpose == resuming {
		b.handOver()
	}
	b.advance(func(*progress) { b.placement.workload = workload })
	<-ctx.Done()
	return nil
}

// podProgress puts the health of pods as a boot in the manager would. A new revision is ready when it
// has replaced every pod, and stays so while any pod serves: scaling up is no outage.
func podProgress(health dedicated.Health, serving bool) progress {
	reached := progress{phase: initializing, valid: true}
	switch report := health.Report; {
	case health.RolledOut || serving && (health.Ready > 0 || health.Wanted == 0):
		reached.phase, reached.initialized = ready, true
	case report != nil:
		reached.resources = resourceStatuses(kernel.Report{Resources: report.Resources})
		message := clip(report.Message, maxMessage)
		switch report.Stage {
		case pod.Initializing:
			if reached.problem = initProblem(reached.resources, errors.New(message)); len(reached.resources) == 0 {
				reached.problem.message = message
			}
		case pod.Running:
			reached.initialized, reached.problem = true, passing(v1alpha1.TargetFailedReason, "%s", message)
		case pod.Loading:
			reached.problem = passing(v1alpha1.PodFailedReason, "a pod cannot load the revision: %s", message)
		}
	case health.Trouble != "":
		reached.problem = passing(v1alpha1.PodFailedReason, "%s", clip(health.Trouble, maxMessage))
	default:
		reached.problem = passing(v1alpha1.ProgressingReason, "starting its pods: %d of %d are ready", min(health.Ready, health.Wanted), health.Wanted)
	}
	return reached
}
