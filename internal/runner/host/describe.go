package host

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/internal/text"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func retryable(reason, format string, args ...any) *runner.Problem {
	return &runner.Problem{Reason: reason, Message: text.Clip(fmt.Sprintf(format, args...), text.MaxCondition)}
}

func final(reason, format string, args ...any) *runner.Problem {
	problem := retryable(reason, format, args...)
	problem.Final = true
	return problem
}

func problemOf(err error) *runner.Problem {
	if known, isProblem := errors.AsType[*runner.Problem](err); isProblem {
		return known
	}
	return retryable(runner.InitFailed, "%v", err)
}

// describe puts a kernel's report into a boot's.
func describe(progress *runner.Progress, report kernel.Report) {
	progress.Resources, progress.Deferred, progress.Refusals = resourcesOf(report.Resources), describeDeferred(report), refusalsOf(report.Refusals)
}

func outputsOf(app *kernel.App) map[string]json.RawMessage {
	outputs := map[string]json.RawMessage{}
	for name, v := range app.Outputs().All() {
		outputs[name], _ = value.AppendJSON(nil, v) // It was parsed from JSON.
	}
	return outputs
}

func resourceOf(r kernel.ResourceReport) runner.Resource {
	return runner.Resource{
		Name: text.Clip(r.Name, text.MaxName), Kind: text.Clip(r.Kind, text.MaxName), State: string(r.State),
		Code: text.Clip(r.Code, text.MaxName), Message: text.Clip(r.Message, text.MaxMessage),
		BlockedBy: text.Clip(r.BlockedBy, text.MaxName), Location: text.Clip(r.At.String(), text.MaxName),
	}
}

func resourcesOf(reports []kernel.ResourceReport) (resources []runner.Resource) {
	for _, r := range text.First(reports) {
		resources = append(resources, resourceOf(r))
	}
	return resources
}

func refusalsOf(reports []kernel.RefusalReport) (refusals []runner.Refusal) {
	for _, r := range text.First(reports) {
		refusals = append(refusals, runner.Refusal{
			Resource: text.Clip(r.Resource, text.MaxName), Location: text.Clip(r.At.String(), text.MaxName),
			Reason: text.Clip(r.Reason, text.MaxName), Message: text.Clip(r.Message, text.MaxMessage),
		})
	}
	return refusals
}

func diagnosticResources(errs fault.Diagnostics) (resources []runner.Resource) {
	for _, d := range text.First(errs) {
		resources = append(resources, resourceOf(kernel.ResourceReport{
			Name: cmp.Or(d.Resource, d.At.File), State: kernel.Failed, Code: d.Code, Message: d.Message, At: d.At,
		}))
	}
	return resources
}

func inState(report kernel.Report, states ...kernel.State) (found []kernel.ResourceReport) {
	for _, resource := range report.Resources {
		if slices.Contains(states, resource.State) {
			found = append(found, resource)
		}
	}
	return found
}

func describeAll(resources []kernel.ResourceReport) string {
	return text.Describe(resources, func(r kernel.ResourceReport) string { return resourceOf(r).Describe() })
}

// initProblem leads with the root cause, which the report has first.
func initProblem(report kernel.Report, err error) *runner.Problem {
	causes := inState(report, kernel.Withheld, kernel.Failed, kernel.Waiting)
	switch {
	case len(causes) == 0:
		return retryable(runner.InitFailed, "%s", fault.Describe(err))
	case causes[0].State == kernel.Withheld:
		return final(runner.Withheld, "%s", describeAll(causes))
	case causes[0].State == kernel.Waiting:
		return retryable(runner.Waiting, "%s", describeAll(causes))
	}
	return retryable(runner.InitFailed, "%s", describeAll(causes))
}

// describeDeferred groups the deferred resources by root cause.
func describeDeferred(report kernel.Report) string {
	var causes []string
	blocked := map[string][]string{}
	for _, resource := range inState(report, kernel.Deferred) {
		cause := cmp.Or(resource.BlockedBy, "each other")
		if blocked[cause] == nil {
			causes = append(causes, cause)
		}
		blocked[cause] = append(blocked[cause], text.Clip(resource.Name, text.MaxName))
	}
	return text.Describe(causes, func(cause string) string {
		return "blocked by " + text.Clip(cause, text.MaxName) + ": " + text.Names(blocked[cause])
	})
}
