package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/bench/internal/measure"
	"github.com/telo-operator/telo-operator/internal/testenv"
	"github.com/telo-operator/telo-operator/internal/workloads"
)

// busyJob has 5,000 calls at once that only compute, from a second after its start.
const busyJob, busyAfter = "test/e2e/testdata/load/cpu-hog.yaml", 1500 * time.Millisecond

// besideBusyJob times hello's requests alone, and while a job takes all the processor time that it can get.
func (b benchmark) besideBusyJob(ctx context.Context, c *cluster) error {
	manager, err := c.runManager()
	if err != nil {
		return err
	}
	defer manager.Stop()
	if _, err := c.grow(ctx, 0, 1); err != nil {
		return err
	}
	places := []struct {
		name, namespace string
		target          float64
		tails           []time.Duration
		ratios          []float64
	}{{name: "from another namespace", namespace: "other", target: 2}, {name: "in the same runner", namespace: metav1.NamespaceDefault, target: 5}}
	if err := c.addNamespace(ctx, places[0].namespace); err != nil {
		return err
	}
	url, alone := "http://"+c.address(hello(0).Name)+workloads.HelloPath, make([]time.Duration, b.rounds)
	for round := range alone {
		if alone[round], err = tailLatency(ctx, url); err != nil {
			return err
		}
		for i := range places {
			place := &places[i]
			tail, err := c.tailBesideJob(ctx, place.namespace, url)
			if err != nil {
				return err
			}
			place.tails = append(place.tails, tail)
			place.ratios = append(place.ratios, tail.Seconds()/alone[round].Seconds())
		}
	}
	measure.Row("hello's 99th percentile, alone", measure.Time(measure.Median(alone)), "")
	for _, place := range places {
		measure.Row("The same beside a busy job "+place.name, measure.Time(measure.Median(place.tails)), measure.AtMost(measure.Median(place.ratios), place.target))
	}
	return nil
}

func (c *cluster) tailBesideJob(ctx context.Context, namespace, url string) (time.Duration, error) {
	written, err := os.ReadFile(filepath.Join(testenv.Root(), busyJob))
	job := &v1alpha1.TeloApplication{}
	if err := errors.Join(err, yaml.Unmarshal(written, job)); err != nil {
		return 0, err
	}
	job.Namespace = namespace
	if err := c.Client.Create(ctx, job); err != nil {
		return 0, err
	}
	err = measure.Await(ctx, 20*time.Millisecond, func() error {
		err := c.Client.Get(ctx, client.ObjectKeyFromObject(job), job)
		if err == nil && !meta.IsStatusConditionTrue(job.Status.Conditions, v1alpha1.InitializedCondition) {
			return errors.New("the job has not started")
		}
		return err
	})
	if err := errors.Join(err, measure.Pause(ctx, busyAfter)); err != nil {
		return 0, err
	}
	tail, err := tailLatency(ctx, url)
	return tail, errors.Join(err, c.remove(ctx, job))
}

// remove deletes an application, and waits until it is gone.
func (c *cluster) remove(ctx context.Context, app *v1alpha1.TeloApplication) error {
	if err := c.Client.Delete(ctx, app); err != nil {
		return err
	}
	return measure.Await(ctx, 50*time.Millisecond, func() error {
		if err := c.Client.Get(ctx, client.ObjectKeyFromObject(app), &v1alpha1.TeloApplication{}); !apierrors.IsNotFound(err) {
			return errors.Join(fmt.Errorf("%s is still there", app.Name), err)
		}
		return nil
	})
}

var percentile99, failedRequests = regexp.MustCompile(`(?m)^\s*99%\s+(\S+)`), regexp.MustCompile(`Non-2xx|Socket errors`)

// tailLatency returns the 99th percentile under all the load that 32 connections make.
func tailLatency(ctx context.Context, url string) (time.Duration, error) {
	output, err := exec.CommandContext(ctx, "wrk", "--threads=1", "--connections=32", "--duration=3s", "--latency", url).CombinedOutput()
	found := percentile99.FindSubmatch(output)
	if err != nil || found == nil || failedRequests.Match(output) {
		return 0, errors.Join(err, fmt.Errorf("wrk has no clean result:\n%s", output))
	}
	return time.ParseDuration(string(found[1]))
}
