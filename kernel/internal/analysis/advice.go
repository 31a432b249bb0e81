package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// advised adds to a problem where the name can be found, if the expression looks for it in the wrong place.
func advised(problem expr.Problem, module *program.Module) expr.Problem {
	switch problem.Code {
	case expr.CodeUnknownFunction:
		isMeant := func(r *program.Resource) bool { return r.Name == problem.Subject && r.Function() != nil }
		if slices.ContainsFunc(module.Block.Resources, isMeant) {
			problem.Message, problem.Fix = fmt.Sprintf("`%s` is a function of this module, so call it as `Self.%[1]s()`", problem.Subject), ""
		}
	case expr.CodeUnknownField:
		switch problem.Subject {
		case "needs":
			problem.Message += "; a need is read as `resources.<name>`"
		case "request.params", "request.query", "request.body", "request.headers":
			problem.Message += fmt.Sprintf("; a route has it if it declares `request.schema.%s`", strings.TrimPrefix(problem.Subject, "request."))
		}
	}
	return problem
}
