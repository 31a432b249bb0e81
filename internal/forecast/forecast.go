// Package forecast tells what applying a TeloApplication would do, and changes nothing.
//
// It rehearses the boot of the new revision in this process, with the kernel and the controllers that
// the real boot has. Objects go through the code that applies them, as dry runs, and actions are compared
// with the application's inventory. What only the real boot can give is an unknown, which the kernel
// passes on to all that reads it. Nothing is guessed: a step is either certain, or Unknown.
package forecast

import (
	"cmp"
	"slices"
)

// Verb is what would happen to a subject.
type Verb string

// The verbs, in the order in which steps are listed.
const (
	Create  Verb = "create"
	Change  Verb = "change"
	Replace Verb = "replace"
	Do      Verb = "do"
	Redo    Verb = "redo"
	Run     Verb = "run"
	Publish Verb = "publish"
	Prune   Verb = "prune"
	// Release leaves a retained object, and Restore puts one back that a failed revision has adopted.
	Release Verb = "release"
	Restore Verb = "restore"
	Undo    Verb = "undo"
	Unknown Verb = "unknown"
	Fail    Verb = "fail"
)

// Verbs lists them all, in that order.
var Verbs = []Verb{Create, Change, Replace, Do, Redo, Run, Publish, Prune, Release, Restore, Undo, Unknown, Fail}

// Step is one thing that would happen, or that cannot be known. It holds no secrets.
type Step struct {
	Verb Verb `json:"verb"`
	// Subject is an object, such as "ConfigMap team/settings", an action, an output or a resource.
	Subject string `json:"subject"`
	// Resource declares the subject.
	Resource string `json:"resource,omitempty"`
	Reason   string `json:"reason,omitempty"`
	// Diff is a unified diff of the subject's YAML.
	Diff string `json:"diff,omitempty"`

	change *change
}

// Forecast is what applying some objects would do.
type Forecast struct {
	// Applied are the changes to those objects themselves.
	Applied      []Step        `json:"applied,omitempty"`
	Applications []Application `json:"applications,omitempty"`
}

// Application is what one TeloApplication would do in turn.
type Application struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Steps     []Step `json:"steps,omitempty"`
	// Notes tell what the steps rest on.
	Notes []string `json:"notes,omitempty"`
}

// Count returns how many steps have each verb.
func (f *Forecast) Count() map[Verb]int {
	counts := map[Verb]int{}
	for step := range f.steps {
		counts[step.Verb]++
	}
	return counts
}

func (f *Forecast) steps(yield func(*Step) bool) {
	lists := [][]Step{f.Applied}
	for _, app := range f.Applications {
		lists = append(lists, app.Steps)
	}
	for _, list := range lists {
		for i := range list {
			if !yield(&list[i]) {
				return
			}
		}
	}
}

func sorted(steps []Step) []Step {
	slices.SortStableFunc(steps, func(a, b Step) int {
		return cmp.Or(cmp.Compare(slices.Index(Verbs, a.Verb), slices.Index(Verbs, b.Verb)), cmp.Compare(a.Subject, b.Subject))
	})
	return steps
}
