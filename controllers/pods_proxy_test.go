//go:build linux

package controllers_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/internal/testenv"
)

var errNoEndpoints = errors.New("the Service has no endpoints")

// endpoints returns where a Service's first port leads. As in kube-proxy, pods that are ending count
// only if there is no other.
func (n *node) endpoints(ctx context.Context, name string) ([]string, error) {
	service, selected := &corev1.Service{}, &corev1.PodList{}
	if err := n.cache.Get(ctx, n.f.key(name), service); err != nil {
		return nil, err
	}
	if err := n.cache.List(ctx, selected, client.InNamespace(n.f.ns), client.MatchingLabels(service.Spec.Selector)); err != nil {
		return nil, err
	}
	byEnding := map[bool][]string{}
	for _, p := range selected.Items {
		if slices.ContainsFunc(p.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue }) {
			isEnding := p.DeletionTimestamp != nil
			byEnding[isEnding] = append(byEnding[isEnding], p.Status.PodIP+":"+service.Spec.Ports[0].TargetPort.String())
		}
	}
	switch {
	case len(service.Spec.Selector) == 0 || len(byEnding) == 0:
		return nil, errNoEndpoints
	case len(byEnding[false]) > 0:
		return byEnding[false], nil
	}
	return byEnding[true], nil
}

// request asks any one endpoint of a Service, once.
func (n *node) request(ctx context.Context, name string) (string, error) {
	endpoints, err := n.endpoints(ctx, name)
	if err != nil {
		return "", err
	}
	return testenv.Get(ctx, "http://"+endpoints[rand.IntN(len(endpoints))]+"/text")
}

// awaitAnswers waits until a Service has so many endpoints, and each gives the answer.
func (n *node) awaitAnswers(name, want string, count int) {
	n.f.Helper()
	var answers []string
	n.f.until(fmt.Sprintf("%d endpoints of %s answer %s", count, name, want), func() bool {
		endpoints, _ := n.endpoints(n.f.Context(), name)
		answers = nil
		for _, endpoint := range endpoints {
			text, _ := testenv.Get(n.f.Context(), "http://"+endpoint+"/text")
			answers = append(answers, text)
		}
		return slices.Equal(answers, slices.Repeat([]string{want}, count))
	}, func() any { return answers }, n.show, func() any { return get[app](n.f, name) })
}

// load sends steady requests to a Service, of which none may fail. stop returns the distinct answers.
// One request ends before load returns and one begins after stop is called, so the answers of both
// moments are among them, however briefly the load has run.
func (n *node) load(name string) (stop func() []string) {
	n.f.Helper()
	ctx := n.f.Context()
	n.f.until(name+" answers", func() bool { _, err := n.request(ctx, name); return err == nil }, n.show)
	answers, failures := map[string]bool{}, []string{}
	send := func() {
		if text, err := n.request(ctx, name); err == nil {
			answers[text] = true
		} else if ctx.Err() == nil {
			failures = append(failures, fmt.Sprint(time.Now().Format(time.StampMilli), " ", err))
		}
	}
	send()
	var stopped atomic.Bool
	var sender sync.WaitGroup
	sender.Go(func() {
		for ; !stopped.Load(); time.Sleep(tick / 2) {
			send()
		}
		send()
	})
	stop = sync.OnceValue(func() []string {
		stopped.Store(true)
		sender.Wait()
		assert.Empty(n.f, failures[:min(len(failures), 3)], "%d requests to %s have failed", len(failures), name)
		return slices.Sorted(maps.Keys(answers))
	})
	n.f.Cleanup(func() { stop() })
	return stop
}
