//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/utils"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// argoHealth runs the health script as Argo CD does by default: without `string` or `math`.
func argoHealth(t tenant, object *unstructured.Unstructured) (status, message string) {
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenPackage(state)
	lua.OpenBase(state)
	lua.OpenTable(state)
	state.SetGlobal("obj", toLua(state, object.Object))
	require.NoError(t, state.DoFile(projectPath("config/components/argocd-health/health.lua")))
	health := state.CheckTable(state.GetTop())
	return lua.LVAsString(health.RawGetString("status")), lua.LVAsString(health.RawGetString("message"))
}

func toLua(state *lua.LState, v any) lua.LValue {
	table := state.NewTable()
	switch v := v.(type) {
	case string:
		return lua.LString(v)
	case bool:
		return lua.LBool(v)
	case int64:
		return lua.LNumber(v)
	case []any:
		for _, item := range v {
			table.Append(toLua(state, item))
		}
	case map[string]any:
		for key, item := range v {
			table.RawSetString(key, toLua(state, item))
		}
	default:
		return lua.LNil
	}
	return table
}

// judged checks what Argo CD and kstatus make of the status that is stored now.
func (t tenant) judged(name, byArgo string, byKstatus kstatus.Status, message string) {
	t.Helper()
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.Kind))
	require.NoError(t, t.cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: t.namespace, Name: name}, object))
	status, _ := json.Marshal(object.Object["status"])

	health, said := argoHealth(t, object)
	assert.Equal(t, byArgo, health, "%s", status)
	assert.Contains(t, said, message)
	result, err := kstatus.Compute(object)
	require.NoError(t, err)
	assert.Equal(t, byKstatus, result.Status, "%s", status)
}

func TestArgoCDAndKstatusJudgeTheOperatorsStatuses(t *testing.T) {
	team := newTenant(t)
	patch := func(name, spec string) {
		team.kubectl("patch", "telo", name, "--type=merge", "-p", `{"spec":`+spec+`}`)
	}
	team.kubectl("apply", "-f", projectPath("examples/hello"), "-f", projectPath("examples/broken"), "-f", projectPath("config/samples/job.yaml"))
	team.judged("hello", "Progressing", kstatus.InProgressStatus, "Waiting for the manager")

	manager := cluster.StartManager(t)
	for _, name := range []string{"hello", "sample"} {
		team.await(name, v1alpha1.ReadyCondition)
		team.judged(name, "Healthy", kstatus.CurrentStatus, "")
	}
	team.awaitReason("broken", v1alpha1.InitFailedReason)
	team.judged("broken", "Progressing", kstatus.InProgressStatus, "billing")

	patch("broken", `{"timeout":"1ms"}`)
	team.await("broken", v1alpha1.StalledCondition)
	team.judged("broken", "Degraded", kstatus.FailedStatus, "billing")

	patch("sample", `{"manifest":"kind: [unclosed"}`)
	team.awaitReason("sample", v1alpha1.InvalidManifestReason)
	team.judged("sample", "Degraded", kstatus.FailedStatus, "telo.yaml")

	patch("hello", `{"suspend":true}`)
	team.await("hello", v1alpha1.ReadyCondition)
	team.judged("hello", "Healthy", kstatus.CurrentStatus, "Suspended")
	// A sync that has changed it ends only with Healthy or Degraded.
	patch("hello", `{"env":[{"name":"EDITED","value":"yes"}]}`)
	team.awaitReason("hello", v1alpha1.SuspendedReason)
	team.judged("hello", "Healthy", kstatus.InProgressStatus, "Suspended")

	manager.Stop()
	patch("hello", `{"suspend":false}`)
	team.judged("hello", "Progressing", kstatus.InProgressStatus, "Waiting for the manager")
}

func TestFluxsEngineAppliesWaitsAndPrunes(t *testing.T) {
	cluster.StartManager(t)
	team := newTenant(t)
	repository := t.TempDir()
	for _, folder := range []string{"examples/gitops", "config/components"} {
		require.NoError(t, os.CopyFS(filepath.Join(repository, folder), os.DirFS(projectPath(folder))))
	}
	folder := filepath.Join(repository, "examples/gitops/apps/greeter")
	poller := polling.NewStatusPoller(cluster.Client, cluster.Client.RESTMapper(), polling.Options{})
	flux := ssa.NewResourceManager(cluster.Client, poller, ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"})
	wait := ssa.WaitOptions{Interval: pause, Timeout: patience, FailFast: true}

	commit := func(from, to string) ([]*unstructured.Unstructured, *ssa.ChangeSet) {
		manifest, err := os.ReadFile(filepath.Join(folder, "telo.yaml"))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(folder, "telo.yaml"), []byte(strings.Replace(string(manifest), from, to, 1)), 0o600))
		objects, err := utils.ReadObjects(strings.NewReader(cluster.Kubectl(t, "kustomize", folder)))
		require.NoError(t, err)
		for _, object := range objects {
			object.SetNamespace(team.namespace)
		}
		flux.SetOwnerLabels(objects, "greeter", "flux-system")
		changes, err := flux.ApplyAllStaged(t.Context(), objects, ssa.DefaultApplyOptions())
		require.NoError(t, err)
		return objects, changes
	}

	objects, _ := commit("", "")
	require.NoError(t, flux.Wait(objects, wait))
	url := team.url("greeter") + "/greeting"
	assert.Equal(t, "Hello, from Git", team.get(url))

	_, changes := commit("", "")
	for _, change := range changes.Entries {
		assert.Equal(t, ssa.UnchangedAction, change.Action, "the operator causes no drift in %s", change.Subject)
	}

	objects, _ = commit("from Git", "again")
	require.NoError(t, flux.Wait(objects, wait))
	assert.Equal(t, "Hello, again", team.get(url))

	objects, _ = commit("kind: Http.Api", "kind: Http.Apy")
	require.ErrorContains(t, flux.Wait(objects, wait), "failed early")
	assert.Equal(t, "Hello, again", team.get(url))

	_, err := flux.DeleteAll(t.Context(), objects, ssa.DefaultDeleteOptions())
	require.NoError(t, err)
	require.NoError(t, flux.WaitForTermination(objects, wait))
}
