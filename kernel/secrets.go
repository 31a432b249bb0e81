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
	return &Redactor{published: func(text string) bool {
		return strings.Contains(manifests(), text) || strings.Contains(rt.vocabulary(), text)
	}}
}

// learnSecrets tells the redactor the secrets of the environment, before anything can read them.
func (a *App) learnSecrets() {
	for _, name := range a.host.SecretEnv {
		a.secrets.Add(a.host.Env[name])
	}
	a.secrets.AddFields(a.host.Supplied.Secrets)
	for _, secret := range a.program.Root.Secrets {
		a.secrets.Add(a.host.Env[secret.Env])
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

func (a *App) newScope() *expr.Scope {
	return expr.NewScope(a.host.Clock.Now).Hiding(a.secrets.Reveals).Intercepting(a.host.Rehearsal.interceptor(a.secrets))
}

// masked returns a template for an error, whose expressions give [REDACTED] for whatever they make of
// a secret that they read by name. That holds however they respell it, and tells a secret `1` from any
// other 1, which the finished text does not.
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

// isSecretAt looks only at what the configuration holds, so that a request's `1` is never taken for one.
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
