package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/bench/internal/measure"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

// bootRecord is in a runner's log once for each boot of hello.
const bootRecord = `"http.server.started"`

// changeLeader stops the leader while another stands by, and makes an edit as soon as that one has the lease.
// What the same edit costs under a settled leader is taken off the boots and the writes.
func (f *fleet) changeLeader(ctx context.Context, c *cluster) error {
	first, edited := f.manager, hello(f.applications)
	edit := func() (took time.Duration, err error) {
		began := time.Now()
		if err := c.edit(ctx, edited); err != nil {
			return 0, err
		}
		if err := c.awaitReady(ctx, edited); err != nil {
			return 0, err
		}
		return time.Since(began), measure.Pause(ctx, f.quiet)
	}
	usual, err := c.writesDuring(ctx, func() error { _, err := edit(); return err })
	if err != nil {
		return err
	}
	if f.manager, err = c.runManager(); err != nil {
		f.manager = first
		return err
	}
	// The runner goes on writing to the log of the manager that started it.
	boots := strings.Count(first.Log(), bootRecord)
	var took time.Duration
	written, err := c.writesDuring(ctx, func() (err error) {
		if err = c.handOver(ctx, first); err == nil {
			took, err = edit()
		}
		return err
	})
	if err != nil {
		return err
	}
	boots = strings.Count(first.Log()+f.manager.Log(), bootRecord) - boots - 1
	measure.Row("A new leader, from the lease until an edit is Ready", measure.Time(took), measure.AtMost(took.Seconds(), 5))
	measure.Row("Boots in that change, beyond the edit's", fmt.Sprint(boots), measure.AtMost(float64(boots), 0))
	measure.Row("API writes in it, beyond the edit's", fmt.Sprintf("%s; the edit alone: %s", written, usual), measure.AtMost(written.total()-usual.total(), 0))
	return nil
}

// handOver stops the leader, and returns once another holds the lease.
func (c *cluster) handOver(ctx context.Context, leader *testenv.Manager) error {
	holder := func() (string, error) {
		var lease coordinationv1.Lease
		err := c.Client.Get(ctx, client.ObjectKey{Namespace: testenv.StateNamespace, Name: "telo-manager"}, &lease)
		if err != nil || lease.Spec.HolderIdentity == nil {
			return "", err
		}
		return *lease.Spec.HolderIdentity, nil
	}
	old, err := holder()
	if err != nil {
		return err
	}
	go leader.Stop()
	return measure.Await(ctx, 10*time.Millisecond, func() error {
		present, err := holder()
		if err == nil && (present == "" || present == old) {
			return errors.New("no other manager has taken the lease")
		}
		return err
	})
}
