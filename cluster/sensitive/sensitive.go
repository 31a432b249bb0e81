// Package sensitive keeps what comes from a Secret out of an application's errors and records, even
// where its manifest declares a plain variable.
package sensitive

import (
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// minLength keeps a port or a flag that is kept in a Secret from garbling every message.
const minLength = 6

// NewKernel prepares a boot that treats the named environment variables as secrets.
func NewKernel(runtime *kernel.Runtime, compiled *program.Program, host kernel.Host, names []string) (*kernel.App, error) {
	hidden := reachable(compiled.Root, host.Env, names)
	app, err := runtime.New(compiled, host)
	if err != nil {
		var secrets kernel.Redactor
		secrets.Add(hidden)
		return nil, secrets.Error(err)
	}
	app.Secrets().Add(hidden)
	return app, nil
}

// reachable returns the secret texts that a manifest can read: its inputs, the variables that were
// expanded into them, and the texts inside those that are JSON.
func reachable(root *program.Module, env map[string]string, names []string) (hidden []any) {
	inputs := slices.DeleteFunc(slices.Concat(root.Variables, root.Secrets), func(input *program.Input) bool {
		return !slices.Contains(names, input.Env)
	})
	for _, name := range names {
		text := strings.TrimSpace(env[name])
		if len(text) < minLength || !slices.ContainsFunc(inputs, func(input *program.Input) bool { return strings.Contains(env[input.Env], text) }) {
			continue
		}
		parsed, _ := value.ParseJSON([]byte(text))
		for leaf := range value.Leaves([]any{text, parsed}) {
			if part, isText := leaf.(string); isText && len(part) >= minLength {
				hidden = append(hidden, part)
			}
		}
	}
	return hidden
}
