package confine

import (
	"context"
	"testing"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

const supervisor = `
kind: Telo.Application
metadata: { name: Supervisor }
imports: { App: builtin:app }
targets: [!ref shop, !ref shell]
---
{ kind: App.Instance, metadata: { name: shop }, source: shop.yaml }
---
{ kind: App.Instance, metadata: { name: shell }, source: shell.yaml }
`

const shellUser = `
kind: Telo.Application
metadata: { name: ShellUser }
imports: { Shell: builtin:shell }
---
{ kind: Shell.LocalHost, metadata: { name: here } }
`

func TestAChildApplicationStaysInItsParentsSandbox(t *testing.T) {
	var logged kerneltest.Buffer
	c := newConfiner(t, Options{Log: funcr.New(func(_, line string) { _, _ = logged.Write([]byte(line + "\n")) }, funcr.Options{})})
	bundle, err := revision.NewFiles(map[string][]byte{"telo.yaml": []byte(supervisor), "shop.yaml": []byte(selfCaller), "shell.yaml": []byte(shellUser)})
	require.NoError(t, err)
	boot := newBoot(t, "shop")
	boot.Env = map[string]string{"TOKEN": "hunter-two"}
	box, err := c.Open(*boot)
	require.NoError(t, err)
	defer box.Close()

	rt := kernel.NewRuntime(standard.Modules()...)
	booted, err := rt.New(rt.Compile(t.Context(), manifest.Source{Bundle: &manifest.Bundle{Files: bundle}, Path: "telo.yaml"}, box.Host()), box.Host())
	require.NoError(t, err)
	box.Attach(booted)
	require.NoError(t, booted.Init(t.Context()))
	require.NoError(t, booted.RunTargets(t.Context()))
	assert.Len(t, boot.Ports.List(), 1)
	require.Len(t, booted.Ailments(), 1)
	assert.Contains(t, booted.Ailments()[0].Message, "may not start programs")
	require.NoError(t, booted.Teardown(context.WithoutCancel(t.Context())))

	assert.Contains(t, logged.String(), "the answer is [REDACTED]")
	assert.NotContains(t, logged.String(), "hunter")
}
