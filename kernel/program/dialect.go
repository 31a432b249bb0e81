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
	return dialect
}

// specialize gives an expression, which modules share by its text, the meaning that it has in this one.
func (m *moduleCompiler) specialize(compiled *Expr) *Expr {
	dialect := m.dialect()
	for i, part := range compiled.Parts {
		compiled.Parts[i] = part.In(dialect)
	}
	return compiled
}
