package controllers_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
)

func (f *fixture) noteRead(request *http.Request) {
	read := request.URL.Path
	if request.URL.Query().Has("watch") {
		read = "WATCH " + read
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.reads = append(f.reads, read)
}

func (f *fixture) takeReads() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	reads := f.reads
	f.reads = nil
	return reads
}

func countWith(requests []string, part string) int {
	return len(slices.DeleteFunc(slices.Clone(requests), func(request string) bool { return !strings.Contains(request, part) }))
}

func manyConfigMaps(count int) (documents []string) {
	for i := range count {
		documents = append(documents, configMap(fmt.Sprint("item", i), "a"))
	}
	return documents
}

// The bounds leave room for a machine so slow that a batch is written before it is full.
func TestIndependentObjectsShareTheirWritesAndLookups(t *testing.T) {
	const count = 150
	f := newFixture(t)
	f.create("first", to())
	f.await("first", isReady)
	f.takeWrites()
	f.takeReads()

	f.create("shop", to(manyConfigMaps(count)...))
	f.await("shop", isReady)
	writes, reads := f.takeWrites(), f.takeReads()
	assert.Len(t, f.objects(), count)
	assert.Equal(t, count, countWith(writes, "PATCH configmaps/item"))
	assert.Less(t, countWith(writes, "PUT state/secrets/ledger-shop"), count/3)
	assert.Less(t, countWith(reads, "/serviceaccounts/"), count/3)
	assert.Equal(t, 1, countOf(reads, "WATCH /api/v1/namespaces/"+f.ns+"/configmaps"))
	assert.NotContains(t, string(f.head("shop").Data["head.json"]), "Pending")
	f.assertQuiet()

	f.takeReads()
	f.delete("shop")
	f.awaitGone("shop")
	writes, reads = f.takeWrites(), f.takeReads()
	assert.Empty(t, f.objects())
	assert.Less(t, countWith(writes, "PUT state/secrets/ledger-shop"), count/3)
	assert.Less(t, countWith(reads, "/serviceaccounts/"), count/3)
	assert.Equal(t, 1, countOf(reads, "/api/v1"), "discovery")
}

func TestABatchKeepsTheOrderOfWhatReadsAndWhatGrants(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(
		configMap("source", "a"), configMap("reader", "!cel resources.source.object.metadata.uid"), configMap("other", "a"),
		"kind: Kube.Object\nmetadata: { name: role }\nobject: { apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: { name: granted } }"))
	f.await("shop", isReady)
	change(f, "reader", func(c *corev1.ConfigMap) { c.Finalizers = []string{"example.com/hold"} })
	f.takeWrites()
	f.delete("shop")
	f.await("shop", has("Ready", "example.com/hold"))
	assert.NotNil(t, f.configMap("source"), "its reader is still there")
	assert.Nil(t, get[rbacv1.Role](f, "granted"))
	deletes := slices.DeleteFunc(f.takeWrites(), func(write string) bool { return !strings.HasPrefix(write, "DELETE") })
	assert.Equal(t, "DELETE roles/granted", deletes[len(deletes)-1])

	change(f, "reader", func(c *corev1.ConfigMap) { c.Finalizers = nil })
	f.awaitGone("shop")
	assert.Empty(t, f.objects())
}

func TestADeposedManagerNeitherAppliesNorRepairsNorDeletes(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(manyConfigMaps(3)...))
	f.await("shop", isReady)
	head := f.head("shop")
	head.Data["head.json"] = []byte(strings.Replace(string(head.Data["head.json"]), `"holder":"`, `"holder":"another `, 1))
	require.NoError(t, cluster.Client.Update(t.Context(), head))
	f.takeWrites()

	f.remove(f.configMap("item0"))
	var writes []string
	f.until("the repair has met its fence", func() bool {
		writes = append(writes, f.takeWrites()...)
		return countWith(writes, "PUT state/secrets/ledger-shop") > 0
	})
	f.edit("shop", to(manyConfigMaps(6)...))
	f.await("shop", has("Ready", "another manager has claimed it"))
	f.delete("shop")
	f.await("shop", has("Ready", "another manager has claimed it"))
	assert.Zero(t, countWith(append(writes, f.takeWrites()...), "configmaps/item"))
}

func TestAnAccountThatMayWatchOnlyByNameIsWatchedSo(t *testing.T) {
	f := newFixture(t)
	f.add(&corev1.ServiceAccount{ObjectMeta: f.named("limited")})
	f.grant(f.ns, "named", f.user("limited"), rbacv1.PolicyRule{
		APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"watch"}, ResourceNames: []string{"settings"},
	})
	f.allow("limited", "get", "create", "patch", "delete")
	f.create("shop", to(configMap("settings", "a")), as("limited"))
	f.await("shop", isReady)
	f.remove(f.configMap("settings"))
	f.awaitValue("settings", "a")
	f.until("it has stopped polling", func() bool {
		f.takeReads()
		f.assertQuiet()
		return countWith(f.takeReads(), "/configmaps/settings") == 0
	})
}
