package kernel

import (
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// minSecretLength keeps a port or a flag that is kept in a Secret from garbling every message.
const minSecretLength = 6

// secretsIn returns the secret texts that a manifest can read: its inputs, the variables that were
// expanded into them, and the texts inside those that are JSON.
func secretsIn(root *program.Module, env map[string]string, names []string) (hidden []any) {
	inputs := slices.DeleteFunc(slices.Concat(root.Variables, root.Secrets), func(input *program.Input) bool {
		return !slices.Contains(names, input.Env)
	})
	for _, name := range names {
		text := strings.TrimSpace(env[name])
		if len(text) < minSecretLength || !slices.ContainsFunc(inputs, func(input *program.Input) bool { return strings.Contains(env[input.Env], text) }) {
			continue
		}
		parsed, _ := value.ParseJSON([]byte(text))
		for leaf := range value.Leaves([]any{text, parsed}) {
			if part, isText := leaf.(string); isText && len(part) >= minSecretLength {
				hidden = append(hidden, part)
			}
		}
	}
	return hidden
}
