package controllers_test

import (
	"testing"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// withInputs answers with an argument, with a need from the environment, and with whether it has a directory.
func withInputs(a *app) {
	a.Spec.Manifest = `
kind: Telo.Application
metadata: { name: Shop }
imports: { Http: builtin:http-server }
variables:
  region: { type: string, arg: region, default: nowhere }
ports:
  http: { env: PORT, default: 8080 }
needs:
  site: { kind: Telo.PublicUrl, parameters: { port: http } }
  uploads: { kind: Telo.DurableDirectory }
targets: [!ref server]
---
kind: Http.Server
metadata: { name: server }
port: !cel ports.http
mounts: [{ path: /, mount: !ref api }]
---
kind: Http.Api
metadata: { name: api }
routes:
  - request: { method: GET, path: /text }
    returns:
      - status: 200
        content:
          text/plain:
            body: !interpolate "${{ variables.region }} ${{ resources.site.url.host }} ${{ string(resources.uploads.path).endsWith('/.telo/needs/uploads') }}"
`
}

func withArgs(args ...string) edit { return func(a *app) { a.Spec.Args = args } }

func TestArgumentsAndNeedsComeFromTheSpec(t *testing.T) {
	f := newFixture(t, withStateFolder(t.TempDir()))
	f.create("shop", withInputs, withArgs("--region", "eu"))
	f.await("shop", has("Ready", "InvalidSpec", "ERR_NEED_UNMET", "TELO_NEED_SITE__URL"))

	f.edit("shop", func(a *app) {
		a.Spec.Env = []v1alpha1.EnvVar{{Name: "TELO_NEED_SITE__URL", Value: "https://shop.example.com"}}
	})
	f.await("shop", isReady, hasFilesIn("v1/"))
	f.awaitAnswer("shop", "eu shop.example.com true")

	f.edit("shop", withArgs("--region=us"))
	f.awaitAnswer("shop", "us shop.example.com true")

	f.edit("shop", withArgs("--regoin=ap"))
	f.await("shop", has("Ready", "InvalidSpec", "unknown option --regoin"))
	f.awaitAnswer("shop", "us shop.example.com true")
}
