package pod

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/modules/standard"
)

func mount(t *testing.T, b Bundle) Options {
	packed, err := b.Pack()
	require.NoError(t, err)
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, BundleFile), packed.Bundle, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(folder, EnvironmentFile), packed.Environment, 0o600))
	return Options{Folder: folder, Digest: packed.Digest(), ProbeAddress: "127.0.0.1:0"}
}

func bundleOf(text string) Bundle {
	return Bundle{Entry: "telo.yaml", Files: map[string][]byte{"telo.yaml": []byte(text)}}
}

func TestEveryExampleBakesTheSameTwiceAndMissesNothing(t *testing.T) {
	examples, err := filepath.Glob("../../../modules/*/example.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, examples)
	manager, restarted := kernel.NewRuntime(standard.Modules()...), kernel.NewRuntime(standard.Modules()...)
	for _, example := range examples {
		text, err := os.ReadFile(example)
		require.NoError(t, err)
		first, second := bundleOf(string(text)), bundleOf(string(text))
		first.Bake(t.Context(), manager)
		second.Bake(t.Context(), restarted)
		options := mount(t, first)
		assert.Equal(t, options.Digest, mount(t, second).Digest, example)

		read, err := Read(options.Folder, options.Digest)
		require.NoError(t, err)
		cache := read.Cache()
		read.Compile(t.Context(), kernel.NewRuntime(standard.Modules()...), cache)
		assert.Zero(t, cache.Stats().Misses, example)
		assert.Positive(t, cache.Stats().Hits, example)
	}
}

func TestABundleIsReadOnlyWithItsDigest(t *testing.T) {
	b := bundleOf("text")
	b.Env = map[string][]byte{"A/B.": {0xff, 0}, "EMPTY": {}}
	options := mount(t, b)
	read, err := Read(options.Folder, options.Digest)
	require.NoError(t, err)
	assert.Equal(t, b.Env, read.Env)

	_, err = Read(mount(t, bundleOf("other")).Folder, options.Digest)
	require.ErrorContains(t, err, "not what the manager wrote")
}

func TestAReportFitsAndKeepsItsRootCause(t *testing.T) {
	for _, unit := range []string{"a", "界", "<", "\x00"} {
		text := strings.Repeat(unit, 100_000)
		report := Report{Stage: Initializing, Message: text}
		for i := range 5000 {
			report.Resources = append(report.Resources, kernel.ResourceReport{Name: fmt.Sprint("r", i), State: kernel.Failed, Code: text, Message: text})
		}
		parsed, ok := ParseReport(string(report.Encode()), &kernel.Redactor{})
		require.True(t, ok)
		assert.Equal(t, "r0", parsed.Resources[0].Name)
	}
}

func TestWhatIsNoReportIsRefused(t *testing.T) {
	for _, text := range []string{
		"", "panic: oops", "null", `{"telo":2,"stage":"init"}`, `{"telo":1,"stage":"done"}`,
		`{"telo":1,"stage":"init","resources":[{"state":"Ready"}]}`, `{"telo":1,"stage":"init","message":"` + strings.Repeat("a", maxReport) + `"}`,
	} {
		_, ok := ParseReport(text, &kernel.Redactor{})
		assert.False(t, ok, text)
	}
}

func TestFilesAreWrittenOnlyOnTheVolume(t *testing.T) {
	b := Bundle{Entry: "app/telo.yaml", Files: map[string][]byte{"app/telo.yaml": nil, "app/data/seed": nil}}
	host, err := b.Host("")
	require.NoError(t, err)
	_, err = host.Disk.Locate("shop.db")
	require.ErrorContains(t, err, "volumeClaimName")

	host, err = b.Host(t.TempDir())
	require.NoError(t, err)
	for name, want := range map[string]error{"../up": errOutside, "/tmp/lost": errOutside, "data/seed": errBundled, "telo.yaml/below": errBundled} {
		_, err = host.Disk.Locate(name)
		assert.ErrorIs(t, err, want, name)
	}
	located, err := host.Disk.Locate("data/shop.db")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(located, nil, 0o600))
	entries, err := fs.ReadDir(host.Disk, "data")
	require.NoError(t, err)
	assert.Len(t, entries, 2)
}

func TestAPortThatTheServiceLacksIsARootCause(t *testing.T) {
	err := Run(t.Context(), kernel.NewRuntime(standard.Modules()...), mount(t, bundleOf(`
kind: Telo.Application
metadata: { name: Shop }
imports: { Http: builtin:http-server }
targets: [!ref server]
---
kind: Http.Server
metadata: { name: server }
port: !cel 9000 + 1
mounts: []`)))
	var failed *Failure
	require.ErrorAs(t, err, &failed)
	assert.Equal(t, Running, failed.Stage)
	assert.Contains(t, failed.Message, "cannot lead to port 9001")
}

func TestASchedulerKeepsItsPodAlive(t *testing.T) {
	options := mount(t, bundleOf(`
kind: Telo.Application
metadata: { name: Clock }
imports: { Scheduler: builtin:scheduler, Console: builtin:console }
targets: [!ref ticks]
---
kind: Scheduler.Interval
metadata: { name: ticks }
every: 10ms
invoke: !ref Console.writeLine
inputs: { output: tick }`))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options.Stdout = writerFunc(cancel)
	require.NoError(t, Run(ctx, kernel.NewRuntime(standard.Modules()...), options))
	assert.Error(t, ctx.Err(), "it ran until a tick came")
}

type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) { f(); return len(p), nil }
