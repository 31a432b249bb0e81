package controllers_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/internal/objects"
)

func TestAFieldThatLeavesTheManifestGoesAlthoughKubectlSetItToo(t *testing.T) {
	const (
		before = `env: [{ name: REGION, value: north }, { name: SKIP_LOGIN, value: "1" }], livenessProbe: { tcpSocket: { port: 80 } }, ports: [{ containerPort: 80 }]`
		after  = `env: [{ name: REGION, value: north }]`
	)
	f := newFixture(t)
	cluster.Apply(t, f.ns, "apiVersion: apps/v1\nkind: Deployment\nmetadata: { name: web, labels: { theirs: kept } }\n"+webSpec("replicas: 4", before))
	web := func(container string) edit {
		return to(kube("web", "apps/v1", "Deployment", webSpec("", container), "adopt: true", "readyWhen: true"))
	}
	f.create("shop", web(before))
	f.await("shop", isReady)
	f.edit("shop", web(after))
	f.await("shop", isReady)
	live := get[appsv1.Deployment](f, "web")
	container := live.Spec.Template.Spec.Containers[0]
	assert.Equal(t, []corev1.EnvVar{{Name: "REGION", Value: "north"}}, container.Env)
	assert.Nil(t, container.LivenessProbe)
	assert.Empty(t, container.Ports)
	assert.Equal(t, "kept", live.Labels["theirs"])
	assert.EqualValues(t, 4, *live.Spec.Replicas)
}

func TestAnImmutableFieldIsNamedAndReplaceCarriesKeptValuesOver(t *testing.T) {
	f := newFixture(t)
	documents := func(role, kind string, fields ...string) edit {
		return to(kube("binding", "rbac.authorization.k8s.io/v1", "RoleBinding", "roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: "+role+" }", fields...),
			kube("login", "v1", "Secret", "type: "+kind+", stringData: { password: !cel uuidv4() }", fields...))
	}
	f.create("shop", documents("one", "a/a"))
	f.await("shop", isReady)
	login := f.secret("login")
	f.edit("shop", documents("two", "b/b"))
	f.await("shop", has("Ready", objects.Immutable+": roleRef: ", objects.Immutable+": type: ", "`replace: true`"), func(a *app) bool {
		return !strings.Contains(message(a, "Ready"), "{")
	})

	f.edit("shop", documents("two", "kubernetes.io/tls", "replace: true"))
	f.await("shop", has("Ready", "tls.crt"))
	assert.Equal(t, login.UID, f.secret("login").UID, "nothing is deleted for an object that would be refused")

	// The old one lingers, and the manager restarts before the new one can be made.
	change(f, "login", func(s *corev1.Secret) { s.Finalizers = []string{"example.com/hold"} })
	f.edit("shop", documents("two", "b/b", "replace: true"))
	f.await("shop", has("Ready", "is being deleted"))
	f.stop()
	change(f, "login", func(s *corev1.Secret) { s.Finalizers = nil })
	f.start()
	f.await("shop", isReady)
	assert.Equal(t, "two", get[rbacv1.RoleBinding](f, "binding").RoleRef.Name)
	assert.EqualValues(t, "b/b", f.secret("login").Type)
	assert.Equal(t, login.Data, f.secret("login").Data)

	f.edit("shop", documents("two", "c/c", "replace: true", "retain: true"))
	f.await("shop", has("Ready", "never deletes what is retained"))
}

func claim(class string, fields ...string) string {
	return kube("disk", "v1", "PersistentVolumeClaim",
		"spec: { storageClassName: "+class+", accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }", fields...)
}

func TestAClaimThatWaitsForItsPodHoldsNothingUpAndIsNeverReplaced(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(claim(f.ns), configMap("user", "!cel resources.disk.object.metadata.name")))
	f.await("shop", has("Ready", "not Bound"))
	f.add(&storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: f.ns}, Provisioner: "disks.example", VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	})
	f.await("shop", isReady, isHealthy)
	f.awaitValue("user", "disk")

	f.edit("shop", to(claim("other", "replace: true")))
	f.await("shop", has("Ready", "never deletes a PersistentVolumeClaim"))
	assert.Nil(t, get[corev1.PersistentVolumeClaim](f, "disk").DeletionTimestamp)
}

func TestARenamedServiceNamesTheOneThatHoldsItsPort(t *testing.T) {
	f := newFixture(t)
	door := func(name string) edit {
		return to(kube(name, "v1", "Service", "spec: { type: NodePort, ports: [{ port: 80, nodePort: 30080 }] }"))
	}
	f.create("shop", door("front"))
	f.await("shop", isReady)
	f.edit("shop", door("back"))
	f.await("shop", has("Ready", "spec.ports[0].nodePort", "own Service "+f.ns+"/front holds it", "delete that Service"))
	f.kubectl("delete", "service", "front")
	f.await("shop", isReady, effectCount(1))
}

// gates is a CRD whose newer version has a field with a default.
func gates(group string) string {
	const fields = "port: { type: string }, note: { type: string }"
	version := func(name string, stored bool, fields string) string {
		return fmt.Sprintf("{ name: %s, served: true, storage: %t, schema: { openAPIV3Schema: { type: object, properties: { spec: { type: object, properties: { %s } } } } } }",
			name, stored, fields)
	}
	return fmt.Sprintf("{ apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: { name: gates.%s }, "+
		"spec: { group: %[1]s, scope: Namespaced, names: { kind: Gate, plural: gates }, versions: [%s, %s] } }",
		group, version("v1beta1", false, fields), version("v1", true, fields+", policy: { type: string, default: deny }"))
}

func TestAnObjectMovesToAnotherVersionOfItsAPI(t *testing.T) {
	f := newFixture(t)
	group := f.ns + ".example"
	cluster.Apply(t, f.ns, "# gates\n"+gates(group))
	f.create("shop", to(kube("front", group+"/v1beta1", "Gate", "spec: { port: admin, note: old }")))
	f.await("shop", isReady)
	field := func(path string) string {
		return f.kubectl("get", "gates.v1."+group, "front", "-o", "jsonpath={"+path+"}")
	}
	uid := field(".metadata.uid")
	f.edit("shop", to(kube("front", group+"/v1", "Gate", "spec: { port: admin }")))
	f.await("shop", isReady)
	assert.Equal(t, uid, field(".metadata.uid"))
	assert.JSONEq(t, `{"port":"admin","policy":"deny"}`, field(".spec"))
}

func TestWhatHoldsARetainedObjectStays(t *testing.T) {
	f := newFixture(t)
	f.allowEverywhere()
	group := f.ns + ".example"
	namespace := func(suffix string) string {
		return "kind: Kube.Object\nmetadata: { name: " + suffix + " }\nobject: { apiVersion: v1, kind: Namespace, metadata: { name: " + f.ns + "-" + suffix + " } }"
	}
	holders := []string{namespace("full"), namespace("empty"), "kind: Kube.Object\nmetadata: { name: crd }\nobject: " + gates(group)}
	f.create("shop", to(append(holders, "kind: Kube.Object\nmetadata: { name: gate }\nretain: true\n"+
		"object: { apiVersion: "+group+"/v1, kind: Gate, metadata: { name: precious, namespace: "+f.ns+"-full } }")...))
	f.await("shop", isReady)
	// The ledger gives the retained object up long before its holders.
	f.edit("shop", to(holders...))
	f.await("shop", isReady, effectCount(3))
	f.edit("shop", to())
	// No controller empties a namespace here, so the other one lingers.
	f.await("shop", isReady, effectCount(1))
	leaving := func(kind, name string) string {
		return f.kubectl("get", kind, name, "-o", "jsonpath={.metadata.deletionTimestamp}")
	}
	f.until("the empty one is deleted", func() bool { return leaving("namespace", f.ns+"-empty") != "" })
	assert.Empty(t, leaving("namespace", f.ns+"-full"))
	assert.Empty(t, leaving("crd", "gates."+group))
	require.NotContains(t, cluster.Kubectl(t, "get", "gates."+group, "precious", "-n", f.ns+"-full", "--show-labels"), objects.ApplicationLabel)
}

func TestARefusalForAMissingRightNamesItAndTheWayOut(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(configMap("settings", "a")))
	f.await("shop", isReady)
	f.allow("default", "get")
	f.delete("shop")
	f.await("shop", has("Ready", `cannot delete resource "configmaps"`, "Give the ServiceAccount default that right"))
}
