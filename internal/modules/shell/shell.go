// Package shell runs other programs.
package shell

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "shell".
var Module = kernel.Module{
	Name:     "shell",
	Versions: "<0.14.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"LocalHost":     kernel.Configured(newLocalHost),
		"Command":       onHost((*localHost).collect),
		"CommandStream": onHost((*localHost).stream),
	},
}

// command is the inputs of a Command or a CommandStream.
type command struct {
	Command   string
	Args      []string
	Env       *value.Map
	Cwd       string
	Stdin     string
	TimeoutMs int64
}

func (c command) String() string { return c.Command + strings.Join(c.Args, " ") }

func onHost(run func(*localHost, context.Context, command) (any, error)) kernel.Controller {
	return kernel.Configured(func(_ context.Context, _ *kernel.Resource, config struct{ Host *kernel.Ref }) (kernel.Instance, error) {
		return kernel.Func[command](func(ctx context.Context, c command) (any, error) {
			host, err := kernel.As[*localHost](config.Host)
			if err != nil {
				return nil, err
			}
			if len(c.Args) > 0 && c.Args[0] == "" {
				return nil, errors.New("args[0] names the program, and must be a non-empty string")
			}
			return run(host, ctx, c)
		}), nil
	})
}

func (h *localHost) collect(ctx context.Context, c command) (any, error) {
	printed := map[string]*strings.Builder{"stdout": {}, "stderr": {}}
	ended, err := h.run(ctx, c, func(ctx context.Context, source, chunk string) error {
		if printed[source].Len()+len(chunk) > value.MaxBytes {
			return fault.Limit("a command's %s may take %d MiB; CommandStream has no such limit", source, value.MaxBytes>>20)
		}
		printed[source].WriteString(chunk)
		return expr.Spend(ctx, 0, int64(len(chunk)))
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %s", err, c)
	case ended.signal != "":
		return nil, fmt.Errorf("the command was terminated by signal %s: %s", ended.signal, c)
	}
	stdout, stderr := textOrBytes(printed["stdout"].String()), textOrBytes(printed["stderr"].String())
	return value.MapOf("stdout", stdout, "stderr", stderr, "exitCode", int64(ended.code)), nil
}
