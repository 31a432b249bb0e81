//go:build linux

package controllers_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

// crashBackoff is how long a container waits to be restarted, from its second exit on.
const crashBackoff = 10 * time.Second

// pod is what tests and the controller know of one. The node's mutex guards the second group.
type pod struct {
	name, ip string
	// deployment is as it was when it made the pod, and template is a digest of its template then.
	deployment *appsv1.Deployment
	template   string

	process *os.Process
	starts  int
	// readySince is zero unless the API server shows it as ready.
	readySince   time.Time
	ending, gone bool
	// exitReason is what the kubelet will say of its next exit.
	exitReason string
}

// randomLoopback picks among 16 million addresses, so that tests in other processes have others.
func randomLoopback() string {
	return fmt.Sprintf("127.%d.%d.%d", 1+rand.IntN(254), rand.IntN(256), 1+rand.IntN(254))
}

// kill ends a pod's container, as the kernel or a crash would, and returns once it has been started again
// or the pod is being deleted.
func (n *node) kill(p *pod, reason string) {
	n.f.Helper()
	var before int
	n.change(func() {
		before, p.exitReason = p.starts, reason
		assert.NoError(n.f, p.process.Kill())
	})
	n.f.until("the container is started again", func() bool {
		return len(n.podsWhere(func(q *pod) bool { return q == p && (p.starts > before || p.ending) })) == 1
	})
}

func (n *node) signal(p *pod, signal os.Signal) {
	n.change(func() { assert.NoError(n.f, p.process.Signal(signal)) })
}

// kubelet runs one pod.
type kubelet struct {
	node   *node
	pod    *pod
	object *corev1.Pod
	// isCached is set once the cache has shown the pod, so that its absence there means something.
	isCached  bool
	container corev1.ContainerStatus
	// exited is nil while no process runs.
	exited chan *os.ProcessState
	// killAt is the end of the grace period, once that has begun.
	killAt           time.Time
	probedAt         time.Time
	failedProbeCount int32
}

func (k *kubelet) run(ctx context.Context) {
	spec := k.object.Spec.Containers[0]
	k.container = corev1.ContainerStatus{Name: spec.Name, Image: spec.Image, State: waiting("ContainerCreating")}
	for ; ctx.Err() == nil; time.Sleep(2 * tick) {
		k.heedDeletion(ctx)
		isMounted := k.mountVolumes(ctx)
		switch {
		case k.exited != nil:
			k.watch(ctx)
		case !k.killAt.IsZero():
			if client.IgnoreNotFound(cluster.Client.Delete(ctx, k.object, client.GracePeriodSeconds(0))) == nil {
				k.node.change(func() { k.pod.gone = true })
				return
			}
		case spec.Image == absentImage:
			k.container.State = waiting("ErrImagePull")
		case isMounted && k.object.Spec.NodeName != "":
			k.start()
		}
		k.report(ctx)
	}
	if k.exited != nil {
		k.signal(syscall.SIGKILL)
		<-k.exited
	}
}

func waiting(reason string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
}

func (k *kubelet) signal(signal os.Signal) {
	if k.exited != nil {
		_ = k.pod.process.Signal(signal) // It may just have ended.
	}
}

func (k *kubelet) heedDeletion(ctx context.Context) {
	cached := &corev1.Pod{}
	err := k.node.cache.Get(ctx, client.ObjectKeyFromObject(k.object), cached)
	k.isCached = k.isCached || err == nil
	switch {
	case apierrors.IsNotFound(err) && k.isCached:
		k.killAt = time.Now()
	case cached.DeletionTimestamp != nil && k.killAt.IsZero():
		k.killAt = cached.DeletionTimestamp.Time
		k.signal(syscall.SIGTERM)
	case k.killAt.IsZero():
		return
	}
	k.node.change(func() { k.pod.ending = true })
	if !time.Now().Before(k.killAt) {
		k.signal(syscall.SIGKILL)
	}
}

func (k *kubelet) folderOf(volume corev1.Volume) string {
	if claim := volume.PersistentVolumeClaim; claim != nil {
		return filepath.Join(k.node.claims, claim.ClaimName)
	}
	return filepath.Join(k.node.folder, k.pod.name, volume.Name)
}

// mountVolumes brings the folders of Secrets up to date, and reports whether all volumes exist.
func (k *kubelet) mountVolumes(ctx context.Context) (exist bool) {
	exists := func(name string, object client.Object) bool {
		return k.node.cache.Get(ctx, client.ObjectKey{Namespace: k.object.Namespace, Name: name}, object) == nil
	}
	for _, volume := range k.object.Spec.Volumes {
		secret := &corev1.Secret{}
		if source := volume.Secret; source != nil && !exists(source.SecretName, secret) && source.Optional == nil {
			return false
		}
		if source := volume.PersistentVolumeClaim; source != nil && !exists(source.ClaimName, &corev1.PersistentVolumeClaim{}) {
			return false
		}
		assert.NoError(k.node.f, os.MkdirAll(k.folderOf(volume), 0o700))
		for key, data := range secret.Data {
			name := filepath.Join(k.folderOf(volume), key)
			if present, err := os.ReadFile(name); err != nil || !bytes.Equal(present, data) {
				assert.NoError(k.node.f, errors.Join(os.WriteFile(name+".new", data, 0o600), os.Rename(name+".new", name)))
			}
		}
	}
	return true
}

// arguments are the pod's own, with its mounts and its address where they are on this machine.
func (k *kubelet) arguments() []string {
	container := k.object.Spec.Containers[0]
	pairs := []string{"-address=:", "-address=" + k.pod.ip + ":"}
	for _, mount := range container.VolumeMounts {
		at := slices.IndexFunc(k.object.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		pairs = append(pairs, "="+mount.MountPath, "="+k.folderOf(k.object.Spec.Volumes[at]))
	}
	for _, variable := range container.Env {
		if from := variable.ValueFrom; from != nil && from.ResourceFieldRef.Resource == "limits.memory" {
			pairs = append(pairs, "$("+variable.Name+")", strconv.FormatInt(container.Resources.Limits.Memory().Value(), 10))
		}
	}
	assert.Equal(k.node.f, []string{"telo", "runner"}, slices.Concat(container.Command, container.Args[:1]))
	arguments := []string{worldFlag + k.node.gateway + "/" + k.pod.name, "--bind=" + k.pod.ip}
	for _, argument := range container.Args[1:] {
		arguments = append(arguments, strings.NewReplacer(pairs...).Replace(argument))
	}
	return arguments
}

func (k *kubelet) start() {
	status := &k.container
	if status.State.Terminated != nil {
		status.State, status.LastTerminationState = waiting("CrashLoopBackOff"), status.State
	}
	if last := status.LastTerminationState.Terminated; last != nil {
		if status.RestartCount > 0 && time.Since(last.FinishedAt.Time) < crashBackoff {
			return
		}
		status.RestartCount++
	}
	self, err := os.Executable()
	assert.NoError(k.node.f, err)
	command := exec.Command(self, k.arguments()...)
	command.Stdout, command.Stderr = k.node.f.output, k.node.f.output
	// A test binary that times out runs no cleanup.
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if !assert.NoError(k.node.f, command.Start()) {
		return
	}
	exited := make(chan *os.ProcessState, 1)
	go func() {
		_ = command.Wait() // Its state has the exit code.
		exited <- command.ProcessState
	}()
	k.exited, status.State = exited, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}
	k.node.change(func() { k.pod.process, k.pod.starts, k.pod.exitReason = command.Process, k.pod.starts+1, "Error" })
}

// watch notes the container's exit, or else probes it.
func (k *kubelet) watch(ctx context.Context) {
	const killed = 137
	select {
	case state := <-k.exited:
		ended := &corev1.ContainerStateTerminated{ExitCode: killed, StartedAt: k.container.State.Running.StartedAt, FinishedAt: metav1.Now()}
		if state.Exited() {
			ended.ExitCode = int32(state.ExitCode())
		}
		k.node.change(func() { ended.Reason = k.pod.exitReason })
		k.exited, k.container.Ready, k.container.State = nil, false, corev1.ContainerState{Terminated: ended}
	default:
		k.probe(ctx)
	}
}

// probe keeps to the period only once the pod is ready, which saves each test some seconds.
func (k *kubelet) probe(ctx context.Context) {
	probe := k.object.Spec.Containers[0].ReadinessProbe
	if k.container.Ready && time.Since(k.probedAt) < time.Duration(probe.PeriodSeconds)*time.Second {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(probe.TimeoutSeconds)*time.Second)
	defer cancel()
	_, err := testenv.Get(ctx, "http://"+net.JoinHostPort(k.pod.ip, strconv.Itoa(runner.ProbePort))+probe.HTTPGet.Path)
	k.probedAt = time.Now()
	k.failedProbeCount++
	if err == nil {
		k.container.Ready, k.failedProbeCount = true, 0
	} else if k.failedProbeCount >= probe.FailureThreshold {
		k.container.Ready = false
	}
}

func (k *kubelet) status() corev1.PodStatus {
	status := corev1.PodStatus{Phase: corev1.PodPending, QOSClass: k.object.Status.QOSClass}
	if k.object.Spec.NodeName == "" {
		status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "no node matches its selector"}}
		return status
	}
	if k.pod.starts > 0 {
		status.Phase, status.PodIP, status.PodIPs = corev1.PodRunning, k.pod.ip, []corev1.PodIP{{IP: k.pod.ip}}
	}
	ready := corev1.ConditionFalse
	if k.container.Ready {
		ready = corev1.ConditionTrue
	}
	status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}, {Type: corev1.PodReady, Status: ready}}
	status.ContainerStatuses = []corev1.ContainerStatus{*k.container.DeepCopy()}
	return status
}

// report writes the pod's status if that has changed.
func (k *kubelet) report(ctx context.Context) {
	next := k.object.DeepCopy()
	next.ResourceVersion, next.Status = "", k.status()
	if equality.Semantic.DeepEqual(next.Status, k.object.Status) {
		return
	}
	if err := cluster.Client.Status().Update(ctx, next.DeepCopy()); err != nil {
		assert.False(k.node.f, apierrors.IsInvalid(err), err)
		return
	}
	k.object = next
	k.node.change(func() {
		if !k.container.Ready {
			k.pod.readySince = time.Time{}
		} else if k.pod.readySince.IsZero() {
			k.pod.readySince = time.Now()
		}
	})
}
