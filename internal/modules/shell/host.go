package shell

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

var errTornDown = errors.New("the command was cancelled, because its host was torn down")

type hostConfig struct {
	Cwd, Shell string
	Env        *value.Map
}

type localHost struct {
	kernel.NoInit
	hostConfig
	resource *kernel.Resource
	lifetime context.Context //nolint:containedctx // Its end kills the commands that still run.
	running  effects.Counter
}

func newLocalHost(ctx context.Context, r *kernel.Resource, config hostConfig) (kernel.Instance, error) {
	config.Shell = cmp.Or(config.Shell, "/bin/sh")
	// Preparing a command starts nothing, and lets a host that allows none refuse at boot.
	if _, err := r.Host().Processes.Command(ctx, config.Shell); err != nil {
		return nil, err
	}
	h := &localHost{hostConfig: config, resource: r}
	_, err := r.Effect(ctx, "child processes", func(context.Context) (effects.Inverse, error) {
		lifetime, end := context.WithCancel(context.Background())
		h.lifetime = lifetime
		return func(ctx context.Context) error {
			end()
			select {
			case <-h.running.Idle():
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}, nil
	})
	return h, err
}

func (*localHost) Snapshot() (*value.Map, error) { return value.NewMap(0), nil }

func (h *localHost) prepare(ctx context.Context, c command) (*exec.Cmd, error) {
	args := c.Args
	if len(args) == 0 {
		args = []string{h.Shell, "-c", c.Command}
	}
	child, err := h.resource.Host().Processes.Command(ctx, args[0], args[1:]...)
	if err != nil {
		return nil, err
	}
	child.Dir = within(within(child.Dir, h.Cwd), c.Cwd)
	overlay := h.Env.Merge(c.Env)
	child.Env = slices.DeleteFunc(child.Env, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return overlay.Has(name)
	})
	for name, setting := range overlay.All() {
		if text, isSet := setting.(string); isSet {
			child.Env = append(child.Env, name+"="+text)
		}
	}
	if path := overlay.Text("PATH"); path != "" && filepath.Base(args[0]) == args[0] {
		child.Path, child.Err = lookPath(args[0], path, child.Dir)
	}
	child.Stdin = strings.NewReader(c.Stdin)
	return child, nil
}

// lookPath searches a command's own PATH, where os/exec would search that of this process.
func lookPath(program, path, workDir string) (string, error) {
	for _, dir := range filepath.SplitList(path) {
		if found, err := exec.LookPath(filepath.Join(within(workDir, dir), program)); err == nil {
			return found, nil
		}
	}
	return program, &exec.Error{Name: program, Err: exec.ErrNotFound}
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
