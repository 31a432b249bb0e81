package kerneltest

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/kernel/local"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// Fixture is a folder of manifests with a host that records what they print.
type Fixture struct {
	// Dir holds the files, and is the application's working folder.
	Dir string
	// Host may be changed before the application is compiled.
	Host kernel.Host
	// Stdout gets standard output, and Stderr standard error and the log.
	Stdout, Stderr *Buffer

	t       testing.TB
	runtime *kernel.Runtime
}

// New writes an application to a temporary folder, and returns its fixture. archive is the text of
// telo.yaml. Further files may follow in the txtar format, each after a line "-- name --".
func New(t testing.TB, archive string, modules ...kernel.Module) *Fixture {
	t.Helper()
	f := &Fixture{Dir: t.TempDir(), Stdout: &Buffer{}, Stderr: &Buffer{}, t: t, runtime: kernel.NewRuntime(modules...)}
	parsed := txtar.Parse([]byte(strings.TrimPrefix(archive, "\n")))
	for _, file := range append(parsed.Files, txtar.File{Name: manifest.DefaultFile, Data: parsed.Comment}) {
		path := filepath.Join(f.Dir, file.Name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
		require.NoError(t, os.WriteFile(path, file.Data, 0o600))
	}
	f.Host = local.Host(f.Dir, map[string]string{})
	f.Host.Stdout, f.Host.Stderr, f.Host.Log = f.Stdout, f.Stderr, slog.NewJSONHandler(f.Stderr, nil)
	return f
}

// Compile compiles telo.yaml, whatever its problems.
func (f *Fixture) Compile() *program.Program {
	return f.runtime.Compile(f.t.Context(), local.Source(f.Dir, manifest.DefaultFile), f.Host)
}

// App returns the application before its init. It must compile, and is torn down with the test.
func (f *Fixture) App() *kernel.App {
	f.t.Helper()
	compiled := f.Compile()
	require.Empty(f.t, compiled.Diagnostics.Errors())
	app, err := f.runtime.New(compiled, f.Host)
	require.NoError(f.t, err)
	// A test of refusals has seen them already.
	f.t.Cleanup(func() { _ = app.Teardown(context.WithoutCancel(f.t.Context())) })
	return app
}

// Start initializes the application and runs its targets, which must succeed. Its services go on
// serving until the test ends.
func (f *Fixture) Start() *kernel.App {
	f.t.Helper()
	app := f.App()
	f.requireNoError(app.Init(f.t.Context()))
	f.requireNoError(app.RunTargets(f.t.Context()))
	return app
}

// Run takes the application through its whole life, as `telo run` does.
func (f *Fixture) Run() error {
	f.t.Helper()
	_, err := f.App().Run(f.t.Context())
	return err
}

// Refusal returns the first error of the compiler, or if there is none, the error of running the
// application. It is for a test that does not care at which stage a mistake is caught.
func (f *Fixture) Refusal() error {
	f.t.Helper()
	if problems := f.Compile().Diagnostics.Errors(); len(problems) > 0 {
		return errors.New(problems[0].String())
	}
	return f.Run()
}

// Output runs the application, which must succeed, and returns its standard output.
func (f *Fixture) Output() string {
	f.t.Helper()
	f.requireNoError(f.Run())
	return f.Stdout.String()
}

func (f *Fixture) requireNoError(err error) {
	f.t.Helper()
	if err != nil {
		require.FailNow(f.t, fault.Describe(err), "stdout:\n%s\nstderr:\n%s", f.Stdout, f.Stderr)
	}
}

// Buffer is a bytes.Buffer that is safe for concurrent use.
type Buffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
