package controllers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/ledger"
	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// Bounds on what status holds, in entries and bytes.
const (
	maxListed    = 100
	maxDescribed = 5
	maxName      = 256
	maxMessage   = 1024
	maxCondition = 16 << 10
)

// clip cuts text to at most limit bytes of valid UTF-8.
func clip(text string, limit int) string {
	const ellipsis = "…"
	if text = strings.ToValidUTF8(text, "?"); len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

// describeAll describes the first few items, and counts the rest.
func describeAll[T any](items []T, describe func(T) string) string {
	return joinSome(items, "; ", func(item T) string { return clip(describe(item), 3*maxMessage) })
}

func joinSome[T any](items []T, separator string, describe func(T) string) string {
	var described []string
	for _, item := range items[:min(len(items), maxDescribed)] {
		described = append(described, describe(item))
	}
	if more := len(items) - len(described); more > 0 {
		described = append(described, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(described, separator)
}

func nameOf(resource v1alpha1.ResourceStatus) string { return resource.Name }

func resourceStatuses(report kernel.Report) []v1alpha1.ResourceStatus {
	var statuses []v1alpha1.ResourceStatus
	for _, r := range report.Resources {
		statuses = append(statuses, v1alpha1.ResourceStatus{
			Name: clip(r.Name, maxName), Kind: clip(r.Kind, maxName), State: string(r.State), Location: clip(r.At.String(), maxName),
			Code: clip(r.Code, maxName), Message: clip(r.Message, maxMessage), BlockedBy: clip(r.BlockedBy, maxName),
		})
	}
	return statuses
}

func diagnosticStatuses(errs fault.Diagnostics) []v1alpha1.ResourceStatus {
	var report kernel.Report
	for _, d := range errs[:min(len(errs), maxListed)] {
		report.Resources = append(report.Resources, kernel.ResourceReport{
			Name: cmp.Or(d.Resource, d.At.File), State: kernel.Failed, Code: d.Code, Message: d.Message, At: d.At,
		})
	}
	return resourceStatuses(report)
}

func boundResources(resources []v1alpha1.ResourceStatus) []v1alpha1.ResourceStatus {
	return resources[:min(len(resources), maxListed)]
}

func inState(resources []v1alpha1.ResourceStatus, states ...kernel.State) (found []v1alpha1.ResourceStatus) {
	for _, resource := range resources {
		if slices.Contains(states, kernel.State(resource.State)) {
			found = append(found, resource)
		}
	}
	return found
}

func describeResource(r v1alpha1.ResourceStatus) string {
	if r.State == string(kernel.Waiting) {
		return fmt.Sprintf("%s (%s): %s", r.Name, r.Location, r.Message)
	}
	return fmt.Sprintf("%s (%s): %s: %s", r.Name, r.Location, r.Code, r.Message)
}

// initProblem leads with the root cause, which the report has first.
func initProblem(resources []v1alpha1.ResourceStatus, err error) *problem {
	causes := inState(resources, kernel.Withheld, kernel.Failed, kernel.Waiting)
	switch {
	case len(causes) == 0:
		return passing(v1alpha1.InitFailedReason, "%s", fault.Describe(err))
	case causes[0].State == string(kernel.Withheld):
		return final(v1alpha1.WithheldReason, "%s", describeAll(causes, describeResource))
	case causes[0].State == string(kernel.Waiting):
		return passing(v1alpha1.WaitingReason, "%s", describeAll(causes, describeResource))
	}
	return passing(v1alpha1.InitFailedReason, "%s", describeAll(causes, describeResource))
}

func runningNames(resources []v1alpha1.ResourceStatus) string {
	if running := inState(resources, kernel.Running); len(running) > 0 {
		return ": " + joinSome(running, ", ", nameOf)
	}
	return ""
}

// describeDeferred groups the deferred resources by root cause.
func describeDeferred(resources []v1alpha1.ResourceStatus) string {
	var causes []string
	blocked := map[string][]v1alpha1.ResourceStatus{}
	for _, resource := range inState(resources, kernel.Deferred) {
		cause := cmp.Or(resource.BlockedBy, "each other")
		if blocked[cause] == nil {
			causes = append(causes, cause)
		}
		blocked[cause] = append(blocked[cause], resource)
	}
	return describeAll(causes, func(cause string) string {
		return "blocked by " + cause + ": " + joinSome(blocked[cause], ", ", nameOf)
	})
}

func isRefusing(record effects.Record) bool { return record.Refusal != "" && !record.Unfinished }

// isRecorded reports whether a resource's failed init is the ledger's to roll back.
func isRecorded(head *ledger.Head, resource string) bool {
	return slices.ContainsFunc(head.Effects, func(e effects.Record) bool { return e.Failure != "" && e.Resource == resource })
}

func (p *pass) describeRefusal(record effects.Record) string {
	text := fmt.Sprintf("%s: undoing %s failed: %s", clip(record.Resource, maxName), clip(record.Description, maxName), record.Refusal)
	if record.Failure != "" {
		text = fmt.Sprintf("%s: init failed (%s), and undoing %s failed too (%s)",
			clip(record.Resource, maxName), record.Failure, clip(record.Description, maxName), record.Refusal)
	}
	return fmt.Sprintf("%s. To give up undoing it: kubectl annotate telo %s -n %s %s=%s",
		text, p.key.Name, p.key.Namespace, v1alpha1.ForgetAnnotation, record.ID)
}

func effectStatuses(head *ledger.Head) []v1alpha1.EffectStatus {
	const refusing = "Refusing"
	var statuses []v1alpha1.EffectStatus
	for _, record := range head.Effects {
		status := v1alpha1.EffectStatus{
			ID: record.ID, Resource: clip(record.Resource, maxName), Description: clip(record.Description, maxName), State: string(record.State),
		}
		if isRefusing(record) {
			status.State = refusing
		}
		statuses = append(statuses, status)
	}
	order := []string{refusing, string(effects.Undoing), string(effects.Pending), string(effects.Done)}
	slices.SortStableFunc(statuses, func(a, b v1alpha1.EffectStatus) int {
		return cmp.Compare(slices.Index(order, a.State), slices.Index(order, b.State))
	})
	return statuses[:min(len(statuses), maxListed)]
}
