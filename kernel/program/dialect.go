package program

import "github.com/telo-operator/telo-operator/kernel/expr"

// dialectOf returns how the expressions of a module read.
func dialectOf(module *Module) (dialect expr.Dialect) {
	if module.Speaks(DurationDays) {
		dialect |= expr.Days
	}
	if module.Speaks(PlainJSON) {
		dialect |= expr.PlainForms
	}
	if module.Speaks(RE2Patterns) {
		dialect |= expr.RE2
	}
	return dialect
}

// specialize applies the module's dialect to an expression, and links its calls to the module's functions.
// Parsed expressions are cached by their text and shared between modules, so this comes afterwards.
func (m *moduleCompiler) specialize(compiled *Expr, owner string) *Expr {
	find := func(call expr.Call) *expr.Function { return m.findFunction(call, owner, compiled.At) }
	for i, part := range compiled.Parts {
		compiled.Parts[i] = part.In(m.dialect).Linked(find)
	}
	return compiled
}

// Specialize applies the module's dialect and functions to an expression that the compiler has not seen.
func (m *Module) Specialize(e *expr.Expr) *expr.Expr {
	return e.In(dialectOf(m)).Linked(func(call expr.Call) *expr.Function {
		imported := m.Imports[call.Receiver]
		switch {
		case imported != nil && imported.Import != nil && imported.Import.Exports[call.Name] != nil:
			return imported.Import.Exports[call.Name].Target.Function()
		case imported == nil && (call.Receiver == "Self" || call.Receiver == m.Name) && m.Block.Lookup(call.Name) != nil:
			return m.Block.Lookup(call.Name).Function()
		}
		return nil
	})
}
