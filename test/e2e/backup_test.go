//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

const generatedPassword = `kind: Telo.Application
metadata: { name: Shop }
imports: { Kube: builtin:kube, Effect: builtin:effect }
---
kind: Effect.Action
metadata: { name: gen }
do: [{ name: make, value: !cel uuidv4() }]
outputs: { password: !cel steps.make.result }
undo: [{ name: nothing, value: 0 }]
---
kind: Kube.Object
metadata: { name: secret }
object: { apiVersion: v1, kind: Secret, metadata: { name: pw }, stringData: { password: !cel resources.gen.outputs.password } }`

// administrator follows docs/backup.md.
type administrator struct {
	tenant
	folder  string
	manager *testenv.Manager
}

// commands returns those under a heading.
func (a administrator) commands(heading string) string {
	page, err := os.ReadFile(projectPath("docs/backup.md"))
	require.NoError(a, err)
	block := regexp.MustCompile("(?s)# " + heading + "\n.*?```sh\n(.*?)```").FindSubmatch(page)
	require.NotNil(a, block, heading)
	return strings.ReplaceAll(string(block[1]), "team", a.namespace)
}

func (a administrator) run(commands string) string {
	a.Helper()
	jq, err := testenv.Tool("jq")
	require.NoError(a, err)
	path := strings.Join([]string{cluster.Assets, jq, os.Getenv("PATH")}, string(filepath.ListSeparator))
	shell := exec.CommandContext(a.Context(), "bash", "-euo", "pipefail", "-c", commands)
	shell.Dir = a.folder
	shell.Env = slices.Concat(cluster.KubectlCommand(a.Context()).Env, []string{"PATH=" + path})
	output, err := shell.CombinedOutput()
	require.NoError(a, err, "%s\n%s", commands, output)
	return string(output)
}

func (a administrator) follow(heading string) string { return a.run(a.commands(heading)) }

func (a administrator) applyFromGit() {
	require.NoError(a, cluster.Client.Create(a.Context(), &v1alpha1.TeloApplication{
		ObjectMeta: metav1.ObjectMeta{Namespace: a.namespace, Name: "shop"}, Spec: v1alpha1.TeloApplicationSpec{Manifest: generatedPassword},
	}))
}

func (a administrator) password() string {
	a.await("shop", v1alpha1.ReadyCondition)
	return a.kubectl("get", "secret", "pw", "-o", "jsonpath={.data.password}")
}

// loseNamespace leaves the ledger, and an empty namespace of the same name.
func (a *administrator) loseNamespace(t *testing.T) {
	a.manager.Stop()
	a.kubectl("patch", "telo", "shop", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	cluster.Kubectl(a, "delete", "namespace", a.namespace, "--timeout=2m")
	cluster.Kubectl(a, "create", "namespace", a.namespace)
	a.until("it has its ServiceAccount", func() bool { return a.exists("default", &corev1.ServiceAccount{}) })
	a.mayEdit(a.tenant)
	a.manager = cluster.StartManager(t)
}

func (a administrator) awaitUnclaimed(reason string) {
	a.Helper()
	a.until("the ledger is listed as "+reason, func() bool {
		return regexp.MustCompile(reason + ` +` + a.namespace + ` +shop`).MatchString(a.follow("Ledgers without an application"))
	})
}

func TestTheCommandsOfTheBackupPage(t *testing.T) {
	a := &administrator{tenant: newTenant(t), folder: t.TempDir(), manager: cluster.StartManager(t)}
	a.mayEdit(a.tenant)
	a.applyFromGit()
	password := a.password()
	a.follow("Back up")

	a.loseNamespace(t)
	a.awaitUnclaimed("NoApplication")
	a.until("the metric shows it", func() bool {
		return strings.Contains(a.manager.Metrics(t), `telo_ledger_unclaimed{application="shop",namespace="`+a.namespace+`",reason="NoApplication"} 1`)
	})
	assert.Equal(t, "action gen\nSecret "+a.namespace+"/pw\n", a.follow("See what it holds"))
	a.applyFromGit()
	a.awaitUnclaimed("AwaitsApproval")
	a.awaitReason("shop", v1alpha1.LedgerUnavailableReason)
	assert.False(t, a.exists("pw", &corev1.Secret{}), "a later namespace of the name gets nothing")
	a.follow("Approve")
	assert.Equal(t, password, a.password())

	a.loseNamespace(t)
	a.awaitUnclaimed("NoApplication")
	a.follow("Clear")
	a.follow("Restore")
	assert.Equal(t, password, a.password())
	assert.NotContains(t, a.follow("Ledgers without an application"), a.namespace)
	assert.NotContains(t, a.manager.Metrics(t), `telo_ledger_unclaimed{application="shop",namespace="`+a.namespace)
}
