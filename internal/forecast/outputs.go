package forecast

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// forecastOutputs adds a step for each of status.outputs that would change.
func (u *update) forecastOutputs(r *rehearsal) {
	before := map[string]any{}
	for name, published := range u.status().Outputs {
		parsed, _ := value.ParseJSON(published.Raw) // The API server has taken it as JSON.
		before[name] = value.ToNative(parsed)
	}
	after, _ := value.ToNative(r.outputs).(map[string]any)
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if earlier := r.baseline.outputs.At(name); kernel.HoldsUnknown(earlier) && value.Equal(earlier, r.outputs.At(name)) {
			continue
		}
		same, canTell := compare(before[name], after[name])
		step := Step{Verb: Publish, Subject: "output " + name, change: &change{before: named(name, before[name]), after: named(name, after[name])}}
		switch {
		case same:
			continue
		case r.isPartial:
			step.Verb, step.Reason, step.change = Unknown, "a resource that is not known yet may have a part in it", nil
		case !canTell && before[name] != nil:
			step.Verb, step.Reason = Unknown, "it changes if the values that are not known yet are others"
		}
		u.steps = append(u.steps, step)
	}
}

// named returns nil for an output that has no value.
func named(name string, v any) *unstructured.Unstructured {
	if v == nil {
		return nil
	}
	return &unstructured.Unstructured{Object: map[string]any{"outputs": map[string]any{name: v}}}
}
