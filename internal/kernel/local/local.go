// Package local gives an application the machine that it runs on, without confinement.
package local

import (
	"context"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// Host returns a host with the machine's network, files and programs. Relative paths start from the
// absolute folder workDir. The caller adds the standard streams and a log.
func Host(workDir string, env map[string]string) kernel.Host {
	m := &machine{workDir: workDir, env: env}
	return kernel.Host{Env: env, WorkDir: workDir, Network: m, Disk: m, Processes: m}
}

// Source returns the place of a manifest, from which imports may reach any file of the machine.
func Source(workDir, path string) manifest.Source {
	if !filepath.IsAbs(path) {
		path = filepath.Join(workDir, path)
	}
	root := filepath.VolumeName(path) + string(filepath.Separator)
	within := func(absolute string) string {
		return filepath.ToSlash(filepath.Join(".", strings.TrimPrefix(absolute, root)))
	}
	return manifest.Source{Bundle: &manifest.Bundle{Files: os.DirFS(root), WorkDir: within(workDir), Rooted: true}, Path: within(path)}
}

type machine struct {
	workDir string
	env     map[string]string
}

func (*machine) Listen(ctx context.Context, network, address string) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, network, address)
}

func (*machine) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, address)
}

func (m *machine) Open(name string) (fs.File, error) {
	return os.Open(m.absolute(name))
}

func (m *machine) Stat(name string) (fs.FileInfo, error) { return os.Stat(m.absolute(name)) }

func (m *machine) Locate(name string) (string, error) { return m.absolute(name), nil }

func (m *machine) absolute(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(m.workDir, name)
}

func (m *machine) Command(ctx context.Context, name string, args ...string) (*exec.Cmd, error) {
	command := exec.CommandContext(ctx, name, args...) //nolint:gosec // Running the manifest's programs is the point.
	command.Dir, command.Env = m.workDir, make([]string, 0, len(m.env))
	for key, text := range m.env {
		command.Env = append(command.Env, key+"="+text)
	}
	return command, nil
}
