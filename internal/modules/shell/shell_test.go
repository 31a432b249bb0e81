package shell_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/shell"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const resources = `
kind: Shell.LocalHost
metadata: { name: Local }
cwd: work
env: { BASE: base, HIDDEN: null }
---
kind: Shell.Command
metadata: { name: run }
host: !ref Local
---
kind: Shell.CommandStream
metadata: { name: stream }
host: !ref Local
-- work/note --
here
`

func started(t *testing.T) (*moduletest.App, *kernel.App) {
	f := moduletest.New(t, resources, shell.Module)
	f.Host.Env["OUTER"], f.Host.Env["HIDDEN"] = "outer", "secret"
	return f, f.Start()
}

func stream(f *moduletest.App, inputs ...any) *value.Stream {
	return f.Call("stream", inputs...).At("output").(*value.Stream)
}

func TestCommand(t *testing.T) {
	f, _ := started(t)
	assert.JSONEq(t, `{"stdout":"here\nin","stderr":"oops\n","exitCode":3}`, f.JSON("run", "command", "cat note -; echo oops >&2; exit 3", "stdin", "in"))
	require.NoError(t, os.Symlink("/bin/echo", filepath.Join(f.Dir, "work/own")))
	for want, inputs := range map[string][]any{
		"$(id); *\n":    {"args", []any{"echo", "$(id); *"}},
		"outer||call\n": {"command", `echo "$OUTER|$HIDDEN|$BASE"`, "env", value.MapOf("BASE", "call")},
		"found\n":       {"args", []any{"./own", "found"}},
		"on the path\n": {"args", []any{"own", "on the path"}, "env", value.MapOf("PATH", "/absent:.")},
		"":              {"command", "true", "stdin", strings.Repeat("unread", 1<<17)},
	} {
		assert.Equal(t, want, f.Call("run", inputs...).Text("stdout"))
	}
}

func TestOutputThatIsNotUTF8IsBytes(t *testing.T) {
	f, _ := started(t)
	result := f.Call("run", "command", `printf 'caf\351'; printf 'caf\303\251' >&2`)
	assert.Equal(t, []byte("caf\xe9"), result.At("stdout"))
	assert.Equal(t, "café", result.At("stderr"))

	record, err := stream(f, "command", `printf '\377a'`).Next(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []byte("\xffa"), record.(*value.Map).At("chunk"))
}

func TestFailures(t *testing.T) {
	f, _ := started(t)
	assert.ErrorContains(t, f.Failure("run", "args", []any{"./absent"}), "not found")
	assert.ErrorContains(t, f.Failure("run", "command", "kill -TERM $$"), "terminated by signal SIGTERM")
	assert.ErrorContains(t, f.Failure("run", "command", "sleep 60", "timeoutMs", 10.0), "timed out after 10ms")
	assert.Equal(t, fault.InputInvalid, fault.CodeOf(f.Failure("run", "command", "true", "args", []any{"true"})))

	f = moduletest.New(t, resources, shell.Module)
	f.Host.Limits.CallBytes = 1 << 20
	f.Start()
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(f.Failure("run", "command", "yes")))

	f = moduletest.New(t, resources, shell.Module)
	f.Host.Processes = nil
	assert.ErrorContains(t, f.Run(), "does not allow it")
}

func TestStreamRecords(t *testing.T) {
	f, _ := started(t)
	for want, inputs := range map[string][]any{
		`{"type":"stderr","chunk":"é"}{"type":"exit","exitCode":2,"signal":null}`:                    {"command", `printf '\303' >&2; sleep 0.01; printf '\251' >&2; exit 2`},
		`{"type":"exit","exitCode":143,"signal":"SIGTERM"}`:                                          {"command", "kill -TERM $$"},
		`{"type":"error","error":{"message":"the command timed out after 10ms","code":"ETIMEDOUT"}}`: {"command", "sleep 60", "timeoutMs", 10.0},
	} {
		var records []byte
		for record, err := range stream(f, inputs...).All(t.Context()) {
			require.NoError(t, err)
			records, _ = value.AppendJSON(records, record)
		}
		assert.Equal(t, want, string(records))
	}
}

func TestAStreamHoldsItsProgramBack(t *testing.T) {
	f, _ := started(t)
	output := stream(f, "command", "head -c 10000000 /dev/zero; touch finished")
	defer output.Close()
	_, err := output.Next(t.Context())
	require.NoError(t, err)
	f.Result("run", "command", "sleep 0.1")
	assert.NoFileExists(t, filepath.Join(f.Dir, "work/finished"))
}

func TestGrandchildrenDie(t *testing.T) {
	const lingering = "sleep 600 >alive 2>&1 & "
	for name, test := range map[string]func(f *moduletest.App, app *kernel.App, alive <-chan struct{}){
		"with the call": func(f *moduletest.App, _ *kernel.App, _ <-chan struct{}) {
			f.Result("run", "command", "exec 3>alive; sleep 600 >&3 2>&1 &")
		},
		"on cancellation": func(f *moduletest.App, _ *kernel.App, alive <-chan struct{}) {
			ctx, cancel := context.WithCancel(t.Context())
			go func() { <-alive; cancel() }()
			_, err := f.Invoke(ctx, "run", "command", lingering+"wait")
			assert.Equal(t, fault.Cancelled, fault.CodeOf(err))
		},
		"with the stream": func(f *moduletest.App, _ *kernel.App, alive <-chan struct{}) {
			output := stream(f, "command", lingering+"yes")
			_, err := output.Next(t.Context())
			assert.NoError(t, err)
			<-alive
			output.Close()
		},
		"with the resource": func(f *moduletest.App, app *kernel.App, alive <-chan struct{}) {
			_, err := stream(f, "command", lingering+"yes").Next(t.Context())
			assert.NoError(t, err)
			<-alive
			assert.NoError(t, app.Teardown(t.Context()))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, app := started(t)
			// A named pipe opens when the grandchild lives, and ends when it has died.
			pipe := filepath.Join(f.Dir, "work/alive")
			require.NoError(t, syscall.Mkfifo(pipe, 0o600))
			alive, dead := make(chan struct{}), make(chan error)
			go func() {
				reader, err := os.Open(pipe)
				close(alive)
				if err == nil {
					defer reader.Close()
					_, err = io.ReadAll(reader)
				}
				dead <- err
			}()
			test(f, app, alive)
			assert.NoError(t, <-dead)
		})
	}
}

func TestACallsFolderStartsFromTheHosts(t *testing.T) {
	f, _ := started(t)
	assert.Equal(t, "here\n", f.Call("run", "command", "cat work/note", "cwd", "..").Text("stdout"))
	assert.Equal(t, "here\n", f.Call("run", "args", []any{"cat", "work/note"}, "cwd", f.Dir).Text("stdout"))
	assert.Error(t, f.Failure("run", "command", "true", "cwd", "gone"))
}
