package kernel

import (
	"fmt"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/internal/analysis"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Check finds a mistake in a declaration at compile time, so that `telo check` reports it. It is for what a
// kind's schema cannot express and its controller would refuse.
//
// The declaration already fits the schema. Its configuration has no defaults yet, and may hold expressions,
// which a check must pass over. It may return several errors, joined with errors.Join.
type Check func(declared *program.Resource) error

// checkText returns a check of one field. It passes if the field is absent or is an expression.
func checkText(field string, check func(text string) error) Check {
	return func(declared *program.Resource) error {
		if text, isText := declared.Config.At(field).(string); isText {
			if err := check(text); err != nil {
				return fault.Locate(fmt.Errorf("%s: %w", field, err), "", declared.Node.Locate(field))
			}
		}
		return nil
	}
}

// CheckScript returns a check that compiles the field `code`. A script that does not compile is only a
// warning, because Telo lets such an application start, and fails that one resource's init.
func CheckScript(compile func(code string) error) Check {
	return checkText("code", func(code string) error {
		if err := compile(code); err != nil {
			return fault.New(analysis.ScriptInvalid, "%w", err)
		}
		return nil
	})
}

// CheckDurations returns a check of fields that hold durations.
func CheckDurations(fields ...string) Check {
	isDuration := func(text string) error {
		_, err := value.AsDuration(text)
		return err
	}
	return func(declared *program.Resource) error {
		for _, field := range fields {
			if err := checkText(field, isDuration)(declared); err != nil {
				return err
			}
		}
		return nil
	}
}

// check makes the check of the built-in kind whose controller serves a resource, if it has one.
func (rt *Runtime) check(declared *program.Resource) error {
	for kind := declared.Kind; kind != nil; kind = kind.Parent {
		if check, found := rt.checks[kind.Module.Builtin][kind.Name]; found {
			return check(declared)
		}
		if kind.Body != nil && kind.Body.Block.Definition == kind {
			break
		}
	}
	return nil
}
