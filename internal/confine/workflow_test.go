package confine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

const journaled = `
kind: Telo.Application
metadata: { name: Shop }
imports: { Local: builtin:durable-local, Files: builtin:durable-journal-file, Assert: builtin:assert }
variables:
  directory: { env: DIRECTORY, type: string }
  known: { env: KNOWN, type: boolean }
targets:
  - name: start
    invoke: { kind: Local.Workflow, journal: !ref runs, runId: one, steps: [{ name: id, value: !cel stepId() }] }
  - { name: end, invoke: { kind: Local.Result, journal: !ref runs, run: one, wait: 1m } }
  - invoke: { kind: Assert.Equals }
    inputs: { actual: !cel "[has(steps.start.result.attached), steps.end.result.status]", expected: [!cel variables.known, completed] }
---
kind: Files.Journal
metadata: { name: runs }
directory: !cel variables.directory
`

func TestASharedApplicationKeepsAJournalInItsOwnFolder(t *testing.T) {
	bundle, err := revision.NewFiles(map[string][]byte{"telo.yaml": []byte(journaled)})
	require.NoError(t, err)
	c, rt := newConfiner(t, Options{Location: "v1", Files: t.TempDir()}), kernel.NewRuntime(standard.Modules()...)
	boot := newBoot(t, "shop")
	run := func(directory, known string) error {
		boot.Env = map[string]string{"DIRECTORY": directory, "KNOWN": known}
		host := open(t, c, boot)
		app, err := rt.New(rt.Compile(t.Context(), manifest.Source{Bundle: &manifest.Bundle{Files: bundle}, Path: "telo.yaml"}, host), host)
		require.NoError(t, err)
		_, err = app.Run(t.Context())
		return err
	}
	require.NoError(t, run("runs", "false"))
	require.NoError(t, run("runs", "true"))
	assert.ErrorContains(t, run("../other", "false"), "reaches only its own folder")
}
