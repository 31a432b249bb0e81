//go:build e2e

// Package install tests the kustomize folders and the Helm chart against a real API server.
package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/pkg/ssa/utils"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/internal/testenv"
)

const (
	chart          = "../../charts/telo-operator"
	crd, runnerCRD = "crd/teloapplications.telo.run", "crd/telorunners.telo.run"
	patience, tick = 2 * time.Minute, 100 * time.Millisecond
)

var cluster *testenv.Cluster

func TestMain(m *testing.M) {
	os.Exit(testenv.Run(m, testenv.Options{Controllers: true, Bare: true}, &cluster))
}

func helm(t *testing.T, args ...string) string {
	folder, err := testenv.Tool("helm")
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), filepath.Join(folder, "helm"), args...)
	command.Env = append(command.Environ(), "KUBECONFIG="+cluster.Kubeconfig)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

// overlay builds a kustomization that stands beside a copy of config/.
func overlay(t *testing.T, files map[string]string) string {
	root := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(root, "config"), os.DirFS("../../config")))
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o600))
	}
	return cluster.Kubectl(t, "kustomize", root)
}

func can(t *testing.T, user, request string) bool {
	_, err := cluster.TryKubectl(t, "", append([]string{"auth", "can-i", "--as", user}, strings.Fields(request)...)...)
	return err == nil
}

// bodies returns each object without its labels and annotations, in which the two installs differ.
func bodies(t *testing.T, documents string) map[string]any {
	objects, err := utils.ReadObjects(strings.NewReader(documents))
	require.NoError(t, err)
	byName := map[string]any{}
	for _, object := range objects {
		if name := utils.FmtUnstructured(object); name != "Namespace/telo-system" {
			delete(object.Object, "metadata")
			byName[name] = object.Object
		}
	}
	return byName
}

func TestTheChartAndKustomizeInstallTheSame(t *testing.T) {
	helm(t, "lint", "--strict", chart)
	for values, components := range map[string]string{
		"state.enabled=false": "[]", "state.enabled=true": "[config/components/state]", "files.enabled=true": "[config/components/files]",
	} {
		kustomized := overlay(t, map[string]string{"kustomization.yaml": "resources: [config/default]\ncomponents: " + components})
		assert.Equal(t, bodies(t, kustomized), bodies(t, helm(t, "template", "telo", chart, "-n", "telo-system", "--set", values)), values)
	}
}

func TestKustomizeInstallsAndUninstalls(t *testing.T) {
	assert.NotContains(t, cluster.Kubectl(t, "apply", "-k", "../../config/default"), "Warning")
	cluster.Kubectl(t, "wait", crd, runnerCRD, "--for=condition=Established")

	var manager appsv1.Deployment
	require.NoError(t, cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: "telo-system", Name: "telo-manager"}, &manager))
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "telo-system", Name: "manager"}, Spec: manager.Spec.Template.Spec}
	require.NoError(t, cluster.Client.Create(t.Context(), pod, client.DryRunAll), "the restricted profile admits its pods")
	assert.True(t, can(t, testenv.ManagerUser, "update leases -n telo-system"))
	for _, request := range []string{"update leases", "create pods", "create pods --subresource=exec", "delete pvc", "create endpointslices"} {
		assert.False(t, can(t, testenv.ManagerUser, request+" -n default"), request)
	}
	assert.Equal(t, "restricted", cluster.Kubectl(t, "get", "namespace/telo-undo", "-o", `jsonpath={.metadata.labels.pod-security\.kubernetes\.io/enforce}`))

	cluster.Kubectl(t, "create", "rolebinding", "viewer", "--clusterrole=view", "--user=viewer", "-n", "default")
	cluster.Kubectl(t, "create", "rolebinding", "editor", "--clusterrole=edit", "--user=editor", "-n", "default")
	require.Eventually(t, func() bool { return can(t, "viewer", "list telo") && can(t, "editor", "create telo") }, patience, tick)
	assert.False(t, can(t, "viewer", "create telo"))
	assert.False(t, can(t, "editor", "update telo --subresource=status"))
	assert.True(t, can(t, "viewer", "list telorunners"))
	assert.False(t, can(t, "editor", "update telorunners --subresource=status"))
	for _, request := range []string{
		"create telorunners", "update telorunners --subresource=scale", "get pods --subresource=log", "create pods --subresource=portforward",
		"create networkpolicies", "create ingresses", "create horizontalpodautoscalers",
	} {
		assert.True(t, can(t, "editor", request), request)
	}

	cluster.Kubectl(t, "delete", "-k", "../../config/manager")
	assert.Equal(t, "Active", cluster.Kubectl(t, "get", "namespace/telo-system", "-o", "jsonpath={.status.phase}"))
	cluster.Kubectl(t, "delete", crd, runnerCRD, "namespace/telo-undo")
}

func TestHelmKeepsTheCRDAndTheVolumeUnlessAsked(t *testing.T) {
	namespace := cluster.Namespace(t)
	helm(t, "install", "telo", chart, "-n", namespace)
	assert.True(t, can(t, "system:serviceaccount:"+namespace+":telo-manager", "update leases -n "+namespace))
	helm(t, "upgrade", "telo", chart, "-n", namespace, "--set", "state.enabled=true,allowEgress={10.0.0.0/8,::1/128},nodeSelector.pool=system",
		"--set", "state.size=3Gi,state.storageClassName=fast,runnerPullSecrets={a,b}")
	deployment := cluster.Kubectl(t, "get", "deployment/telo-manager", "-n", namespace, "-o", "jsonpath={.spec}")
	for _, part := range []string{
		`"replicas":1`, `"--allow-egress=10.0.0.0/8,::1/128"`, `"nodeSelector":{"pool":"system"}`,
		`"--runner-claim-size=3Gi","--runner-claim-class=fast"`, `"--runner-pull-secrets=a,b"`,
	} {
		assert.Contains(t, deployment, part)
	}

	helm(t, "uninstall", "telo", "-n", namespace)
	kept := cluster.Kubectl(t, "get", crd, runnerCRD, "namespace/telo-undo", "pvc/telo-state", "-n", namespace, "-o", "jsonpath={.items[*].metadata.deletionTimestamp}")
	assert.Empty(t, kept)

	helm(t, "install", "telo", chart, "-n", namespace, "--set", "crd.keep=false")
	helm(t, "uninstall", "telo", "-n", namespace)
	cluster.Kubectl(t, "wait", crd, runnerCRD, "--for=delete")
}

func TestTheHealthComponentAddsTheScriptToArgoCD(t *testing.T) {
	built := overlay(t, map[string]string{
		"kustomization.yaml": "namespace: argocd\nresources: [argocd.yaml]\ncomponents: [config/components/argocd-health]",
		"argocd.yaml":        "apiVersion: v1\nkind: ConfigMap\nmetadata: { name: argocd-cm }\ndata: { url: kept }",
	})
	script, err := os.ReadFile("../../config/components/argocd-health/health.lua")
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"ConfigMap/argocd/argocd-cm": map[string]any{
		"apiVersion": "v1", "kind": "ConfigMap",
		"data": map[string]any{"url": "kept", "resource.customizations.health.telo.run_TeloApplication": string(script)},
	}}, bodies(t, built))
}
