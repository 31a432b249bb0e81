package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/bench/internal/measure"
	"github.com/telo-operator/telo-operator/internal/testenv"
	"github.com/telo-operator/telo-operator/internal/workloads"
)

// manager is the real one, with its default confinement, on the servers' core.
type manager struct {
	cluster *testenv.Cluster
	process *testenv.Manager
}

func startManager(ctx context.Context, binary string) (m *manager, err error) {
	m = &manager{}
	if m.cluster, err = testenv.Start(testenv.Options{Manager: binary}); err != nil {
		return nil, err
	}
	if m.process, err = m.cluster.RunManager(); err != nil {
		return nil, errors.Join(err, m.cluster.Stop())
	}
	if err := pin(ctx, m.process.PID(), serverCore); err != nil {
		return nil, errors.Join(err, m.stop())
	}
	return m, nil
}

// idleRunner measures the memory of a new runner whose one application has answered a request.
func (b *benchmark) idleRunner(ctx context.Context) error {
	if b.host == nil || !b.only.MatchString("idle runner") {
		return nil
	}
	s, err := b.host.serve(ctx, workloads.Hello)
	if err != nil {
		return err
	}
	defer s.stop()
	if _, err := (request{Request: workloads.Greet}).send(ctx, s); err != nil {
		return err
	}
	if err := measure.Pause(ctx, idleTime); err != nil {
		return err
	}
	memory, err := measure.MemoryOf(b.host.cluster.Runners()[metav1.NamespaceDefault])
	if err != nil {
		return err
	}
	measure.Header("Memory", "Resident", "MiB without pages of files")
	measure.Row("An idle runner with hello", measure.MiB(memory.Resident), measure.AtMost(memory.Own/(1<<20), 15))
	return nil
}

func (m *manager) stop() error {
	m.process.Stop()
	return m.cluster.Stop()
}

func (m *manager) serve(ctx context.Context, manifest string) (server, error) {
	app := &v1alpha1.TeloApplication{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, GenerateName: "bench-"},
		Spec:       v1alpha1.TeloApplicationSpec{Manifest: manifest},
	}
	if err := m.cluster.Client.Create(ctx, app); err != nil {
		return server{}, err
	}
	err := measure.Await(ctx, 50*time.Millisecond, func() error {
		err := m.cluster.Client.Get(ctx, client.ObjectKeyFromObject(app), app)
		if err == nil && !meta.IsStatusConditionTrue(app.Status.Conditions, v1alpha1.ReadyCondition) {
			err = fmt.Errorf("the application is not ready: %v", app.Status.Conditions)
		}
		return err
	})
	if err != nil {
		return server{}, err
	}
	if len(app.Status.Ports) == 0 {
		return server{}, fmt.Errorf("the application is ready without a port: %+v", app.Status)
	}
	// If the deletion fails, the application only idles until the manager stops.
	return server{address: app.Status.Ports[0].Address, stop: func() { _ = m.cluster.Client.Delete(ctx, app) }}, nil
}
