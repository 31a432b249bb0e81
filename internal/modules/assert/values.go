package assert

import (
	"context"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/ecma"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func equals(_ context.Context, r *kernel.Resource, inputs struct{ Actual, Expected any }) (any, error) {
	if err := value.CheckLimits(inputs.Actual); err != nil {
		return nil, err
	}
	v := newVerdict(r, "Equals")
	if value.Equal(inputs.Actual, inputs.Expected) {
		v.pass("%s", v.show(inputs.Actual))
	} else {
		v.failDifferences(inputs.Actual, inputs.Expected)
	}
	return true, v.announce()
}

func matches(_ context.Context, r *kernel.Resource, inputs struct{ Actual, Pattern, Flags string }) (any, error) {
	pattern, err := ecma.Compile(inputs.Pattern, inputs.Flags)
	if err != nil {
		return nil, fault.Throw("ERR_INVALID_CONFIG", "Assert.Matches %q: invalid pattern: %w", r.Name(), err)
	}
	matched, err := pattern.MatchString(inputs.Actual)
	if err != nil {
		return nil, err
	}
	v := newVerdict(r, "Matches")
	if matched {
		v.pass("%s ~ /%s/%s", v.show(inputs.Actual), inputs.Pattern, inputs.Flags)
	} else {
		v.fail("%s does not match /%s/%s", v.show(inputs.Actual), inputs.Pattern, inputs.Flags)
	}
	return true, v.announce()
}

func contains(_ context.Context, r *kernel.Resource, inputs struct{ Actual, Value any }) (any, error) {
	if err := value.CheckLimits(inputs.Value); err != nil {
		return nil, err
	}
	v := newVerdict(r, "Contains")
	record := func(found bool, part string) {
		if found {
			v.pass("%s ⊇ %s", v.show(inputs.Actual), v.show(inputs.Value))
		} else {
			v.fail("%s does not contain %s %s", v.show(inputs.Actual), part, v.show(inputs.Value))
		}
	}
	switch actual := inputs.Actual.(type) {
	case []any:
		record(slices.ContainsFunc(actual, func(item any) bool { return value.Equal(item, inputs.Value) }), "element")
	case string:
		if part, isText := inputs.Value.(string); isText {
			record(strings.Contains(actual, part), "substring")
		} else {
			v.fail("expected substring in `value`, got %s", value.TypeName(inputs.Value))
		}
	default:
		v.fail("actual must be string or array, not %s", value.TypeName(actual))
	}
	return true, v.announce()
}

func newSchema(_ context.Context, r *kernel.Resource, config struct{ Schema any }) (kernel.Instance, error) {
	_, validator, err := r.Schema(config.Schema)
	if err != nil {
		return nil, err
	}
	return kernel.Func[*value.Map](func(_ context.Context, inputs *value.Map) (any, error) {
		v := newVerdict(r, "Schema")
		filled, invalid := validator.Apply(inputs)
		if invalid == nil {
			v.pass("%s", v.show(filled))
			return true, v.announce()
		}
		failure := fault.New(fault.ConfigInvalid, "Invalid value passed: %s: %w", v.show(inputs), invalid)
		v.fail("%s", failure.Message)
		_ = v.announce() // A mismatch has the code of any other failed validation.
		return nil, failure
	}), nil
}
