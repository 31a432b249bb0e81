package kernel

import (
	"slices"
	"strings"
	"sync"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// newRedactor returns a redactor that knows no secret yet, and takes the program's manifests for public.
func (rt *Runtime) newRedactor(compiled *program.Program) *Redactor {
	// The manifests are read only once a message seems to hold a part of a secret.
	manifests := sync.OnceValue(func() string {
		var lines []string
		for _, source := range compiled.Sources {
			lines = append(lines, source.Lines()...)
		}
		return strings.ToLower(strings.Join(lines, "\n"))
	})
	return &Redactor{inManifests: func(text string) bool {
		return strings.Contains(manifests(), text) || strings.Contains(rt.vocabulary(), text)
	}}
}

// learnSecrets tells the redactor the secrets of the environment, before anything can read them.
func (in *inputResolver) learnSecrets() {
	for _, name := range in.host.SecretEnv {
		in.secrets.Add(in.host.Env[name])
	}
	in.secrets.AddFields(in.host.Supplied.Secrets)
	for _, secret := range in.program.Root.Secrets {
		in.secrets.Add(in.host.Env[secret.Env])
	}
}

// AddFields makes a secret of each value of a map whose own keys are only names. Unlike Add, it takes
// the keys inside those values for secret too.
func (r *Redactor) AddFields(secrets *value.Map) {
	for _, secret := range secrets.Values() {
		r.Add(secret)
		switch secret.(type) {
		case *value.Map, []any:
			asJSON, _ := value.AppendJSON(nil, secret)
			r.Add(asJSON)
		}
	}
}

// newScope returns a scope without variables, in which expressions use the host's clock and keep secrets
// out of their errors.
func (a *App) newScope() *expr.Scope {
	return expr.NewScope(a.host.Clock.Now).Hiding(a.secrets.Reveals).Intercepting(a.host.Rehearsal.interceptor(a.secrets))
}

// masked returns a copy of the template in which whatever is computed from a secret evaluates to
// [REDACTED]. It is for the message and data of a thrown error. Masking by what an expression reads catches
// what redacting the finished text cannot: a secret in any transformation, and a secret `1` among other
// ones.
func (t Template) masked(scope *expr.Scope) Template {
	app := containerOf(scope).app
	if t.fill == nil || !app.secrets.knowsAny.Load() {
		return t
	}
	isSecret := func(path []string) bool { return app.isSecretAt(path, scope) }
	written, err := value.Rewrite(t.written, func(leaf any) (any, bool, error) {
		e, isExpr := leaf.(*program.Expr)
		if !isExpr || e.Fragments != nil {
			return nil, false, nil
		}
		masked := *e
		masked.Parts = []*expr.Expr{e.Parts[0].Masked(isSecret, redacted)}
		return &masked, true, nil
	})
	if err != nil {
		return t
	}
	return NewTemplate(written)
}

// isSecretAt reports whether a path that an expression reads leads to a secret. It considers only variables
// that come from the configuration, so a `1` in a request is never mistaken for the secret `1`.
func (a *App) isSecretAt(path []string, scope *expr.Scope) bool {
	if !slices.Contains([]string{"variables", "resources", "self"}, path[0]) {
		return path[0] == "secrets"
	}
	at, _ := scope.Lookup(path[0])
	for _, name := range path[1:] {
		switch holder := at.(type) {
		case *value.Map:
			at = holder.At(name)
		case value.Object:
			at, _, _ = holder.Field(name)
		}
	}
	text := scalarText(at)
	return a.secrets.Text(text) != text
}
