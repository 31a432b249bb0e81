package kernel

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// RevealsSecret reports whether showing a field of the configuration would give a secret away. It looks at
// the value, and also at what the field's expressions read. So it finds a secret that an expression has
// transformed beyond what the Redactor recognizes.
func (r *Resource) RevealsSecret(field string) bool {
	return r.app.secrets.findsIn(r.config.At(field)) || r.Source().At(field).readsSecret(map[boundExpr]bool{})
}

func (r *Redactor) findsIn(v any) bool { return !value.Equal(r.Value(v), v) }

// readsSecret reports whether an expression in s lets a secret be read back from its result. seen keeps it
// from visiting an expression twice.
func (s Source) readsSecret(seen map[boundExpr]bool) bool {
	e, computed := s.compiled.(*program.Expr)
	if !computed {
		return slices.ContainsFunc(s.keys(), func(key string) bool { return s.At(key).readsSecret(seen) })
	}
	if seen[boundExpr{e, s.in}] {
		return false
	}
	seen[boundExpr{e, s.in}] = true
	return slices.ContainsFunc(e.Parts, func(part *expr.Expr) bool {
		return slices.ContainsFunc(part.Reveals(), func(path []string) bool { return s.isSecretAt(path, seen) })
	})
}

// isSecretAt reports whether a path that an expression reads holds a secret, or is supplied by an
// expression that reads one.
func (s Source) isSecretAt(path []string, seen map[boundExpr]bool) bool {
	variable, _ := s.in.scope.Lookup(path[0])
	if path[0] == "secrets" || s.in.app.secrets.findsIn(partAt(variable, path[1:])) {
		return true
	}
	if wildcard := slices.Index(path, expr.AnyMember); wildcard >= 0 {
		path = path[:wildcard]
	}
	supplier, found := s.supplier(path)
	return found && supplier.readsSecret(seen)
}
