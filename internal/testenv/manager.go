package testenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// logTail is how much of the manager's log a failed test shows.
const logTail = 16 << 10

// Manager is the real manager binary, running with the rights that it is installed with.
type Manager struct {
	*process
	// LogFile holds its output, and that of the runners that it has started.
	LogFile string

	metrics string
}

func (c *Cluster) buildManager() (string, error) { return buildManager(c.dir) }

// buildManager puts `telo` beside the manager, which runs its runners from there.
func buildManager(dir string, flags ...string) (string, error) {
	binary := filepath.Join(dir, "manager")
	build := exec.Command("go", slices.Concat([]string{"build", "-o", dir + "/"}, flags, []string{"./cmd/manager", "./cmd/telo"})...)
	build.Dir = Root()
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("cannot build the manager: %w\n%s", err, output)
	}
	return binary, nil
}

// Telo returns the `telo` command that is built with the manager.
func (c *Cluster) Telo(t testing.TB) string {
	t.Helper()
	manager, err := c.managerBinary()
	require.NoError(t, err)
	return filepath.Join(filepath.Dir(manager), "telo")
}

// RunManager starts the manager, and waits until it is ready. The caller stops it.
func (c *Cluster) RunManager(flags ...string) (*Manager, error) {
	binary, err := c.managerBinary()
	if err != nil {
		return nil, err
	}
	return c.runManager(binary, flags)
}

func (c *Cluster) runManager(binary string, flags []string) (*Manager, error) {
	addresses, err := freeAddresses(2)
	if err != nil {
		return nil, err
	}
	log, err := os.CreateTemp(c.dir, "manager-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	m, probes := &Manager{LogFile: log.Name(), metrics: addresses[0]}, addresses[1]
	command := exec.Command(binary, append([]string{
		"--kubeconfig", c.managerKubeconfig, "--health-probe-bind-address", probes,
		"--metrics-bind-address", m.metrics, "--metrics-secure=false",
	}, flags...)...)
	// Runners keep their certificates there, so they go with the cluster however they have ended.
	command.Env = append(os.Environ(), "TMPDIR="+c.dir)
	m.process, err = startProcess(log, command)
	if err != nil {
		return nil, err
	}
	err = m.await(func(ctx context.Context) error {
		_, err := Get(ctx, "http://"+probes+"/readyz")
		return err
	})
	if err != nil {
		m.Kill()
		return nil, fmt.Errorf("%w\n%s", err, m.Log())
	}
	return m, nil
}

// StartManager is RunManager for a test: the manager stops with it, and shows its log if it fails.
func (c *Cluster) StartManager(t testing.TB, flags ...string) *Manager {
	t.Helper()
	binary, err := c.managerBinary()
	require.NoError(t, err)
	return c.startManager(t, binary, flags)
}

// StartAlteredManager is StartManager for a build with an overlay, which replaces source files.
func (c *Cluster) StartAlteredManager(t testing.TB, overlay string) *Manager {
	t.Helper()
	binary, err := buildManager(t.TempDir(), "-overlay", overlay)
	require.NoError(t, err)
	return c.startManager(t, binary, nil)
}

// StartManagerBeside is StartManager with runners that are another build of `telo`.
func (c *Cluster) StartManagerBeside(t testing.TB, telo string) *Manager {
	t.Helper()
	stock, err := c.managerBinary()
	require.NoError(t, err)
	binary := filepath.Join(filepath.Dir(telo), "manager")
	require.NoError(t, os.Link(stock, binary))
	return c.startManager(t, binary, nil)
}

func (c *Cluster) startManager(t testing.TB, binary string, flags []string) *Manager {
	t.Helper()
	m, err := c.runManager(binary, flags)
	require.NoError(t, err)
	c.managers.Add(1)
	t.Cleanup(func() {
		m.Stop()
		if c.managers.Add(-1) == 0 {
			c.endRunners()
		}
		if t.Failed() {
			log := m.Log()
			t.Logf("the end of the manager's log:\n%s", log[max(0, len(log)-logTail):])
		}
	})
	return m
}

// Log returns what the manager has written so far.
func (m *Manager) Log() string {
	log, err := os.ReadFile(m.LogFile)
	if err != nil {
		return err.Error()
	}
	return string(log)
}

// MetricsURL is where the manager serves its Prometheus metrics.
func (m *Manager) MetricsURL() string { return "http://" + m.metrics + "/metrics" }

// Metrics returns the manager's Prometheus metrics.
func (m *Manager) Metrics(t testing.TB) string {
	t.Helper()
	metrics, err := Get(t.Context(), m.MetricsURL())
	require.NoError(t, err)
	return metrics
}

// Get returns the body of a 200 response, over a connection of its own and through no proxy.
func Get(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: patience}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = errors.Join(err, fmt.Errorf("%s: %s", response.Status, body))
	}
	return string(body), err
}

func freeAddresses(count int) ([]string, error) {
	addresses := make([]string, count)
	for i := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close() // Held until all are chosen, so that they differ.
		addresses[i] = listener.Addr().String()
	}
	return addresses, nil
}
