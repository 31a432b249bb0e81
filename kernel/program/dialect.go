package program

import "github.com/telo-operator/telo-operator/kernel/expr"

// dialect returns how the module's expressions read.
func (m *moduleCompiler) dialect() (dialect expr.Dialect) {
	if m.module.Speaks(DurationDays) {
		dialect |= expr.Days
	}
	if m.module.Speaks(PlainJSON) {
		dialect |= expr.PlainForms
	}
	if m.module.Speaks(RE2Patterns) {
		dialect |= expr.RE2
	}
	return dialect
}

// specialize gives an expression, which modules share by its text, the meaning that it has in this one.
func (m *moduleCompiler) specialize(compiled *Expr, owner string) *Expr {
	dialect := m.dialect()
	find := func(call expr.Call) *expr.Function { return m.findFunction(call, owner, compiled.At) }
	for i, part := range compiled.Parts {
		compiled.Parts[i] = part.In(dialect).Linked(find)
	}
	return compiled
}
