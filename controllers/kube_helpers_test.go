package controllers_test

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// kube declares an object of the resource's name. body has its other fields, in flow style.
func kube(name, apiVersion, kind, body string, fields ...string) string {
	return fmt.Sprintf("kind: Kube.Object\nmetadata: { name: %s }\nobject: { apiVersion: %s, kind: %s, metadata: { name: %[1]s }, %[4]s }\n%s",
		name, apiVersion, kind, body, strings.Join(fields, "\n"))
}

// webSpec is that of a Deployment, with more fields for itself and for its container.
func webSpec(own, container string) string {
	return "spec: { selector: { matchLabels: { app: web } }, template: { metadata: { labels: { app: web } }, " +
		"spec: { containers: [{ name: web, image: web, " + container + " }] } }, " + own + " }"
}

func migration(image, spec string) string {
	return kube("migrate", "batch/v1", "Job", "spec: { template: { spec: { restartPolicy: Never, containers: [{ name: m, image: "+image+" }] } }, "+spec+" }")
}

func setEnv(name, value string) edit {
	return func(a *app) { a.Spec.Env = []v1alpha1.EnvVar{{Name: name, Value: value}} }
}

func is(kind string, status metav1.ConditionStatus) func(*app) bool {
	return func(a *app) bool { return meta.IsStatusConditionPresentAndEqual(a.Status.Conditions, kind, status) }
}

var isHealthy = is(v1alpha1.HealthyCondition, metav1.ConditionTrue)

func isUnhealthy(texts ...string) func(*app) bool {
	return has(v1alpha1.HealthyCondition, append(texts, v1alpha1.UnhealthyReason)...)
}

// allowEverywhere makes the default ServiceAccount an administrator of the cluster.
func (f *fixture) allowEverywhere() {
	f.Helper()
	f.add(&rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: f.ns}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: f.user("default")}},
	})
	cluster.AwaitAccess(f, f.user("default"), f.state, "get", true)
}

func (f *fixture) kubectl(args ...string) string {
	f.Helper()
	return cluster.Kubectl(f, append(args, "-n", f.ns)...)
}

func (f *fixture) secret(name string) *corev1.Secret { return get[corev1.Secret](f, name) }

// awaitJob returns the Job "migrate" once it is another than the one given.
func (f *fixture) awaitJob(not types.UID) (job *batchv1.Job) {
	f.Helper()
	f.until("there is a new Job", func() bool { job = get[batchv1.Job](f, "migrate"); return job != nil && job.UID != not })
	return job
}

// end reports a Job as its controller would. This cluster has none.
func (f *fixture) end(job *batchv1.Job, how batchv1.JobConditionType) {
	f.Helper()
	patch, now := client.MergeFrom(job.DeepCopy()), metav1.Now()
	job.Status.StartTime = &now
	first, reason := batchv1.JobFailureTarget, batchv1.JobReasonBackoffLimitExceeded
	if how == batchv1.JobComplete {
		first, reason = batchv1.JobSuccessCriteriaMet, batchv1.JobReasonCompletionsReached
		job.Status.CompletionTime, job.Status.Succeeded = &now, 1
	}
	for _, kind := range []batchv1.JobConditionType{first, how} {
		job.Status.Conditions = append(job.Status.Conditions, batchv1.JobCondition{Type: kind, Status: corev1.ConditionTrue, Reason: reason})
	}
	require.NoError(f, cluster.Client.Status().Patch(f.Context(), job, patch))
}

func (f *fixture) removeJob(job *batchv1.Job) {
	f.Helper()
	require.NoError(f, cluster.Client.Delete(f.Context(), job, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}

// reportWeb gives the Deployment "web", which wants one pod, so many that are available.
func (f *fixture) reportWeb(available int32, progress string) {
	f.Helper()
	var web *appsv1.Deployment
	f.until("there is a Deployment", func() bool { web = get[appsv1.Deployment](f, "web"); return web != nil })
	patch := client.MergeFrom(web.DeepCopy())
	web.Status = appsv1.DeploymentStatus{
		ObservedGeneration: web.Generation, Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: available, AvailableReplicas: available,
		Conditions: []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue},
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: progress},
		},
	}
	require.NoError(f, cluster.Client.Status().Patch(f.Context(), web, patch))
}

const rolledOut = "NewReplicaSetAvailable"
