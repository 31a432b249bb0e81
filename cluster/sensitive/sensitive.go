// Package sensitive keeps what comes from a Secret out of an application's errors and records, even
// where its manifest declares a plain variable.
package sensitive

import (
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// minLength keeps a port or a flag that is kept in a Secret from garbling every message.
const minLength = 6

// NewKernel prepares a boot that treats the named environment variables as secrets.
func NewKernel(runtime *kernel.Runtime, compiled *program.Program, host kernel.Host, names []string) (*kernel.App, error) {
	var hidden []any
	for _, variable := range compiled.Root.Variables {
		if text := strings.TrimSpace(host.Env[variable.Env]); len(text) >= minLength && slices.Contains(names, variable.Env) {
			hidden = append(hidden, text)
		}
	}
	app, err := runtime.New(compiled, host)
	if err != nil {
		var secrets kernel.Redactor
		secrets.Add(hidden)
		return nil, secrets.Error(err)
	}
	app.Secrets().Add(hidden)
	return app, nil
}
