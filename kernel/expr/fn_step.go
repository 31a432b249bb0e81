package expr

import "errors"

// StepKey is the key under which a context carries the step of a durable run that it belongs to.
type StepKey struct{}

// StepID names the function that gives the id of that step. It is the same on each try of the step.
const StepID = "stepId"

func stepFunctions() []overload {
	return []overload{{signature: StepID + "(): string", varies: true, run: func(f *frame, _ []any) (any, error) {
		step, inRun := f.ctx.Value(StepKey{}).(interface{ StepID() string })
		if !inRun {
			return nil, errors.New("only a step of a workflow has an id")
		}
		return step.StepID(), nil
	}}}
}
