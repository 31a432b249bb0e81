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
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

const selfCaller = `
kind: Telo.Application
metadata: { name: Shop }
imports: { Http: builtin:http-server, Client: builtin:http-client, Console: builtin:console }
secrets:
  token: { env: TOKEN, type: string }
ports:
  adminApi: { env: PORT, default: 8080 }
targets:
  - !ref server
  - name: asked
    invoke: { kind: Client.Request, url: "http://localhost:8080/token" }
  - invoke: !ref Console.writeLine
    inputs: { output: "the answer is ${{ steps.asked.result.body }}" }
---
kind: Http.Server
metadata: { name: server }
port: !cel ports.adminApi
mounts:
  - path: /
    mount:
      kind: Http.Api
      routes:
        - request: { method: GET, path: /token }
          returns: [{ status: 200, content: { text/plain: { body: !cel secrets.token } } }]
`

func TestAnApplicationCallsItselfAndPrintsNoSecret(t *testing.T) {
	logged := make(chan string, 100)
	c := newConfiner(t, Options{Log: funcr.New(func(_, line string) { logged <- line }, funcr.Options{})})
	bundle, err := revision.NewFiles(map[string][]byte{"telo.yaml": []byte(selfCaller)})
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
	assert.Equal(t, "admin-api", boot.Ports.List()[0].Name)
	require.NoError(t, booted.Teardown(context.WithoutCancel(t.Context())))

	var lines []string
	for len(logged) > 0 {
		lines = append(lines, <-logged)
	}
	assert.Contains(t, lines,
		`"level"=0 "msg"="the answer is [REDACTED]" "namespace"="team" "application"="shop" "stream"="stdout"`)
}
