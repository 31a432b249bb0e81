//go:build e2e

package e2e

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

const importing = `kind: Telo.Application
metadata: { name: Importing }
imports: { Http: builtin:http-server, Words: "%s/words/telo.yaml" }
ports: { http: { env: PORT, default: 8080 } }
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
  - request: { method: GET, path: /word }
    handler: !ref Words.word
    returns: [{ status: 200, content: { text/plain: { body: !cel result } } }]
`

const words = `kind: Telo.Library
metadata: { name: Words }
imports: { Run: builtin:run }
exports: { resources: [word] }
---
kind: Run.Value
metadata: { name: word }
value: edition %d
`

func TestFetchedImportsComeBackAfterARestartWithoutTheNetwork(t *testing.T) {
	var edition atomic.Int64
	library := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, words, edition.Load()) }))
	defer library.Close()
	roots := filepath.Join(t.TempDir(), "roots.pem")
	require.NoError(t, os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: library.Certificate().Raw}), 0o600))
	t.Setenv("SSL_CERT_FILE", roots)
	team := newTenant(t)
	team.create("importing", fmt.Sprintf(importing, library.URL))

	confined := cluster.StartManager(t)
	require.Eventually(t, func() bool {
		return strings.Contains(fmt.Sprint(team.application("importing").Status), "--allow-egress=127.0.0.1/32")
	}, patience, pause, "an import is dialled under the policy")
	confined.Stop()

	allowed := cluster.StartManager(t, "--allow-egress=127.0.0.1/32")
	url := team.url("importing") + "/word"
	edition.Add(1)
	assert.Equal(t, "edition 0", team.get(url))
	team.setEnv("importing", v1alpha1.EnvVar{Name: "ANY", Value: "change"})
	team.await("importing", v1alpha1.ReadyCondition)
	assert.Equal(t, "edition 1", team.get(url), "a new revision fetches anew")

	allowed.Kill()
	library.Close()
	cluster.StartManager(t)
	team.awaitAnswer(url)
	assert.Equal(t, "edition 1", team.get(url))
}

func TestARestartCompilesNoTypeOfAnyForm(t *testing.T) {
	first := cluster.StartManager(t)
	team := newTenant(t)
	files := map[string]string{}
	for _, name := range []string{"telo.yaml", "shop/telo.yaml", "shop/money.yaml"} {
		files[name] = readFile(t, "testdata/types/"+name)
	}
	require.NoError(t, cluster.Client.Create(t.Context(), &v1alpha1.TeloApplication{
		ObjectMeta: metav1.ObjectMeta{Namespace: team.namespace, Name: "types"}, Spec: v1alpha1.TeloApplicationSpec{Files: files},
	}))
	const want = `[{"n":1,"parent":true}, {"n":2,"parent":true,"child":true}, 4, true, {"currency":"EUR"}, "ERR_INPUT_INVALID"]`
	url := team.url("types") + "/all"
	assert.JSONEq(t, want, team.get(url))
	team.kubectl("wait", "configmap/types-validators", "--for=create", "--timeout=2m")
	version := func() string {
		return team.kubectl("get", "configmap/types-validators", "-o", "jsonpath={.metadata.resourceVersion}")
	}
	baked := version()
	team.metricsWith(first, "telo_validator_compiles_total")

	first.Kill()
	second := cluster.StartManager(t)
	team.awaitAnswer(url)
	assert.JSONEq(t, want, team.get(url))
	metrics := team.metricsWith(second, "telo_validator_cache_hits_total")
	assert.Zero(t, figure(t, metrics, "telo_validator_cache_misses_total"))
	assert.Zero(t, figure(t, metrics, "telo_validator_compiles_total"))
	second.Stop()
	assert.Equal(t, baked, version())
}
