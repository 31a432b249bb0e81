package controllers_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/owned"
	"github.com/telo-operator/telo-operator/test/testenv"
)

const runtimeImage = "example.test/telo:1"

// teloBinary is built once, into the folder that `make build` uses.
var teloBinary = sync.OnceValues(func() (string, error) {
	build := exec.Command("go", "build", "-o", "bin/", "./cmd/telo")
	build.Dir, build.Stderr = testenv.Root(), os.Stderr
	return filepath.Join(build.Dir, "bin", "telo"), build.Run()
})

// inPods is like to, for a manifest that the real `telo` can run: it has no World.
func inPods(replicas int32, documents ...string) edit {
	return func(a *app) {
		a.Spec.Manifest = strings.Replace(manifest(documents...), " World: builtin:world,", "", 1)
		a.Spec.Dedicated = &v1alpha1.Dedicated{Replicas: &replicas}
	}
}

func inManager(a *app) { a.Spec.Dedicated = nil }

func (f *fixture) deployment(name string) *appsv1.Deployment { return get[appsv1.Deployment](f, name) }

// awaitDeployment waits until the Deployment is rolling to a revision.
func (f *fixture) awaitDeployment(name, revision string) (d *appsv1.Deployment) {
	f.Helper()
	f.until("the Deployment has the revision "+revision, func() bool {
		d = f.deployment(name)
		return d != nil && d.Spec.Template.Labels["telo.run/revision"] == revision
	}, func() any { return get[app](f, name).Status })
	return d
}

// awaitAttempt waits until the Deployment is rolling to a revision that is not ready yet.
func (f *fixture) awaitAttempt(name string) *appsv1.Deployment {
	f.Helper()
	return f.awaitDeployment(name, f.await(name, func(a *app) bool { return a.Status.Revision != a.Status.ReadyRevision }).Status.Revision)
}

// addPod does what the ReplicaSet's controller and the kubelet would.
func (f *fixture) addPod(d *appsv1.Deployment, status corev1.PodStatus) *corev1.Pod {
	f.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: f.ns, GenerateName: d.Name + "-", Labels: d.Spec.Template.Labels}, Spec: d.Spec.Template.Spec}
	f.add(pod)
	f.setStatus(pod, status)
	return pod
}

func (f *fixture) setStatus(pod *corev1.Pod, status corev1.PodStatus) {
	f.Helper()
	status.QOSClass = pod.Status.QOSClass
	pod.Status = status
	require.NoError(f, cluster.Client.Status().Update(f.Context(), pod))
}

func (f *fixture) removePods(name string) {
	f.Helper()
	require.NoError(f, cluster.Client.DeleteAllOf(f.Context(), &corev1.Pod{}, client.InNamespace(f.ns), client.MatchingLabels(owned.Labels(name))))
}

// finishRollout replaces every pod with a ready one.
func (f *fixture) finishRollout(d *appsv1.Deployment) (pods []*corev1.Pod) {
	f.Helper()
	f.removePods(d.Name)
	n := *d.Spec.Replicas
	for range n {
		pods = append(pods, f.addPod(d, corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}))
	}
	status := fmt.Appendf(nil, `{"status":{"observedGeneration":%d,"replicas":%d,"updatedReplicas":%[2]d,"readyReplicas":%[2]d,"availableReplicas":%[2]d}}`, d.Generation, n)
	require.NoError(f, cluster.Client.Status().Patch(f.Context(), d.DeepCopy(), client.RawPatch(client.Merge.Type(), status)))
	return pods
}

// runInPods creates an application and brings it to readiness.
func (f *fixture) runInPods(name string, edits ...edit) *app {
	f.Helper()
	f.create(name, edits...)
	f.finishRollout(f.awaitAttempt(name))
	return f.await(name, isReady)
}

func crashed(ended corev1.ContainerStateTerminated) corev1.PodStatus {
	return corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{
		Name: "telo", LastTerminationState: corev1.ContainerState{Terminated: &ended},
		State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
	}}}
}

// runFailingPod runs the real `telo` with the pod's arguments and files, and returns the pod's status.
// mounts are pairs of a path in the pod and the folder that stands for it.
func (f *fixture) runFailingPod(d *appsv1.Deployment, mounts ...string) corev1.PodStatus {
	f.Helper()
	folder, spec := f.TempDir(), d.Spec.Template.Spec
	sources := spec.Volumes[0].Projected.Sources
	for _, files := range []map[string][]byte{f.configMap(sources[0].ConfigMap.Name).BinaryData, get[corev1.Secret](f, sources[1].Secret.Name).Data} {
		for name, data := range files {
			require.NoError(f, os.WriteFile(filepath.Join(folder, name), data, 0o600))
		}
	}
	report, args := filepath.Join(folder, "report"), slices.Clone(spec.Containers[0].Args)
	here := strings.NewReplacer(append(mounts, "/etc/telo", folder, corev1.TerminationMessagePathDefault, report, ":9464", "127.0.0.1:0")...)
	for i := range args {
		args[i] = here.Replace(args[i])
	}
	binary, err := teloBinary()
	require.NoError(f, err)
	command := exec.CommandContext(f.Context(), binary, args...)
	output, _ := command.CombinedOutput()
	message, err := os.ReadFile(report)
	require.NoError(f, err, "%s", output)
	return crashed(corev1.ContainerStateTerminated{ExitCode: int32(command.ProcessState.ExitCode()), Reason: "Error", Message: string(message)})
}

// bundles returns the names of the Secrets that were made for an application's pods.
func (f *fixture) bundles(name string) (names []string) {
	f.Helper()
	var secrets corev1.SecretList
	require.NoError(f, cluster.Client.List(f.Context(), &secrets, client.InNamespace(f.ns), client.MatchingLabels(owned.Labels(name))))
	for _, secret := range secrets.Items {
		names = append(names, secret.Name)
	}
	return names
}
