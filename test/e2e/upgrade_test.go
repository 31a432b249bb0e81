//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/pkg/ssa/utils"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

// testdata/upgrade/README.md says what was stored, and how.
func TestWhatTheFirstReleaseStoredOpensWhole(t *testing.T) {
	t.Parallel()
	team, state := tenant{t, cluster.Another(t), "shop"}, t.TempDir()
	stored, err := utils.ReadObjects(strings.NewReader(readFile(t, "testdata/upgrade/stored.yaml")))
	require.NoError(t, err)
	for _, object := range stored {
		team.cluster.Plant(t, object)
	}
	team.mayEdit(team)
	require.NoError(t, os.CopyFS(state, os.DirFS("testdata/upgrade/state")))
	database := filepath.Join(state, "v1", team.kubectl("get", "namespace/shop", "-o", "jsonpath={.metadata.uid}"), "shop/files/shop.db")
	require.NotContains(t, readFile(t, database), "rosemary")
	require.Contains(t, readFile(t, database+"-wal"), "rosemary")
	objects := func() string {
		return team.kubectl("get", "configmap/settings", "secret/login", "-o", "jsonpath={.items[*].metadata.uid} {.items[*].data}")
	}
	before, ticket := objects(), team.kubectl("get", "configmap/settings", "-o", "jsonpath={.data.ticket}")

	manager := team.cluster.StartManager(t, "--state-dir", state)
	// The stored status is Ready already, and its port may be taken here.
	var url string
	team.until("the shop answers", func() bool {
		url = team.url("shop")
		_, err := testenv.Get(t.Context(), url+"/orders")
		return err == nil
	})
	assert.Equal(t, ticket, team.get(url+"/order/mint"))
	assert.JSONEq(t, `["thyme", "sage", "rosemary", "mint"]`, team.get(url+"/orders"))
	time.Sleep(afterthought)
	team.awaitReason("report", v1alpha1.CompletedReason)
	assert.Len(t, team.application("shop").Status.Effects, 3)
	assert.Equal(t, before, objects(), "no object is made again, or changed")
	assert.NotContains(t, manager.Log(), "cancelling")

	team.kubectl("delete", "telo", "--all", "--timeout=2m")
	assert.NotContains(t, manager.Log(), "subscribing", "the action is not done again")
	assert.NotContains(t, manager.Log(), "sending the report", "the job does not run again")
	assert.Equal(t, 1, strings.Count(manager.Log(), "cancelling "+ticket))
	assert.Empty(t, team.kubectl("get", "configmap/settings", "secret/login", "--ignore-not-found"))
	team.until("the ledgers are gone", func() bool {
		return !slices.ContainsFunc(team.versions("secrets"), func(name string) bool { return strings.Contains(name, "/ledger-") })
	})
	assert.FileExists(t, database, "files outlive their application")
}
