package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/bench/internal/measure"
	"github.com/telo-operator/telo-operator/internal/testenv"
	"github.com/telo-operator/telo-operator/internal/workloads"
)

const (
	// The first half of the applications are edited, and the second half are replaced by others.
	soakApplications = 40
	requestGap       = 20 * time.Millisecond
	changeGap        = time.Second
	// The soak has so many spells, and between two of them the runner or the manager is killed, in turn.
	// So a process lives long enough for a leak to show.
	spells, looksPerSpell = 6, 30
)

// soak keeps a manager and a runner at work, and watches what they hold.
type soak struct {
	*cluster
	length        time.Duration
	manager       *testenv.Manager
	runnerMetrics string

	// runnerDown is set from a kill of the runner until its applications answer again.
	runnerDown                            atomic.Bool
	answered, failed, edits, replacements atomic.Int64
}

func (b benchmark) lookForLeaks(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "telo-soak-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	probes, err := measure.FreeAddress()
	if err != nil {
		return err
	}
	if b.manager, err = withRunnerMetrics(b.manager, dir, probes); err != nil {
		return err
	}
	return b.withCluster(ctx, func(ctx context.Context, c *cluster) error {
		return (&soak{cluster: c, length: b.soak, runnerMetrics: "http://" + probes + "/metrics"}).run(ctx)
	})
}

// withRunnerMetrics returns a copy of the manager whose runner serves metrics, as a pod does and a child does not.
func withRunnerMetrics(manager, dir, address string) (string, error) {
	managerBinary, managerErr := os.ReadFile(manager)
	teloBinary, teloErr := os.ReadFile(filepath.Join(filepath.Dir(manager), "telo"))
	err := errors.Join(managerErr, teloErr)
	for name, content := range map[string][]byte{
		"manager": managerBinary, "real": teloBinary, "telo": []byte("#!/bin/sh\nexec \"${0%/*}/real\" \"$@\" --probe-address=" + address + "\n"),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o700))
	}
	return filepath.Join(dir, "manager"), err
}

func (s *soak) run(ctx context.Context) (err error) {
	if s.manager, err = s.runManager(); err != nil {
		return err
	}
	defer func() { s.manager.Stop() }()
	err = errors.Join(
		s.Client.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "default"}}),
		s.Client.Create(ctx, &rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "soak"},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"}, Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: "default"}},
		}),
		inParallel(ctx, 0, soakApplications, s.add))
	if err != nil {
		return err
	}
	working, finish := context.WithCancel(ctx)
	work, working := errgroup.WithContext(working)
	work.Go(func() error { return s.keepAsking(working) })
	work.Go(func() error { return s.keepChanging(working) })
	err = s.watch(working)
	finish()
	if failure := work.Wait(); !errors.Is(failure, context.Canceled) {
		return failure
	}
	fmt.Printf("\n%d requests were answered, and %d failed while a killed runner came back, through %d edits and %d replacements.\n",
		s.answered.Load(), s.failed.Load(), s.edits.Load(), s.replacements.Load())
	return err
}

// withEffects is hello with an object and an action that follow each edit.
func withEffects(i int) *v1alpha1.TeloApplication {
	app := hello(i)
	app.Spec.Manifest = strings.Replace(app.Spec.Manifest, "imports:\n", `variables: { edition: { env: EDITION, type: string, default: first } }
imports:
  Kube: builtin:kube
  Effect: builtin:effect
`, 1) + `---
kind: Kube.Object
metadata: { name: settings }
object: { apiVersion: v1, kind: ConfigMap, metadata: { name: ` + app.Name + ` }, data: { edition: !cel variables.edition } }
---
kind: Effect.Action
metadata: { name: hook }
inputs: { edition: !cel variables.edition }
do: [{ name: register, value: !cel inputs.edition }]
undo: [{ name: unregister, value: 0 }]
`
	return app
}

func (s *soak) add(ctx context.Context, i int) error {
	app := withEffects(i)
	if err := s.Client.Create(ctx, app); err != nil {
		return err
	}
	return s.awaitReady(ctx, app)
}

// keepAsking asks the applications that stay. Only a killed runner may fail a request: any other failure ends the soak.
func (s *soak) keepAsking(ctx context.Context) error {
	for i := 0; ; i++ {
		wasDown := s.runnerDown.Load()
		_, err := testenv.Get(ctx, "http://"+s.address(hello(i%(soakApplications/2)).Name)+workloads.HelloPath)
		switch {
		case err == nil:
			s.answered.Add(1)
		case ctx.Err() != nil:
		case wasDown || s.runnerDown.Load():
			s.failed.Add(1)
		default:
			return fmt.Errorf("a request has failed while the runner was up: %w", err)
		}
		if err := measure.Pause(ctx, requestGap); err != nil {
			return err
		}
	}
}

func (s *soak) keepChanging(ctx context.Context) error {
	for oldest := soakApplications / 2; ; oldest++ {
		edited := hello(rand.IntN(soakApplications / 2))
		err := errors.Join(s.edit(ctx, edited), s.awaitReady(ctx, edited), measure.Pause(ctx, changeGap),
			s.remove(ctx, hello(oldest)), s.add(ctx, oldest+soakApplications/2), measure.Pause(ctx, changeGap))
		if err != nil {
			return err
		}
		s.edits.Add(1)
		s.replacements.Add(1)
	}
}

func (s *soak) watch(ctx context.Context) error {
	measure.Header("Process", "Minutes", "Memory without pages of files", "Goroutines", "Descriptors")
	manager, runner := &life{name: "manager"}, &life{name: "runner"}
	for spell := 1; spell <= spells; spell++ {
		for range looksPerSpell {
			if err := measure.Pause(ctx, s.length/spells/looksPerSpell); err != nil {
				return err
			}
			manager.look(ctx, s.manager.PID(), s.manager.MetricsURL())
			runner.look(ctx, s.Runners()[metav1.NamespaceDefault], s.runnerMetrics)
		}
		elapsed := s.length / spells * time.Duration(spell)
		var err error
		switch {
		case spell == spells:
			manager.end(elapsed)
			runner.end(elapsed)
		case spell%2 == 1:
			runner.end(elapsed)
			err = s.restartRunner(ctx)
		default:
			manager.end(elapsed)
			err = s.killManager()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *soak) restartRunner(ctx context.Context) error {
	s.runnerDown.Store(true)
	defer s.runnerDown.Store(false)
	if err := s.killRunner(ctx); err != nil {
		return err
	}
	return inParallel(ctx, 0, soakApplications/2, func(ctx context.Context, i int) error { return awaitHello(ctx, s.address(hello(i).Name)) })
}

// killManager has a successor stand by first, as a second replica would.
func (s *soak) killManager() error {
	next, err := s.runManager()
	if err == nil {
		s.manager.Kill()
		s.manager = next
	}
	return err
}
