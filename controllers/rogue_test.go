package controllers_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/runner"
)

func withNeighbour(f *fixture) { f.elsewhere = []string{cluster.Namespace(f)} }

// runNeighbour brings up an application in the other namespace, on an honest runner.
func (f *fixture) runNeighbour(name string, edits ...edit) *app {
	f.Helper()
	a := &app{ObjectMeta: metav1.ObjectMeta{Namespace: f.elsewhere[0], Name: name}}
	for _, change := range edits {
		change(a)
	}
	f.add(a)
	f.until(name+" is ready next door", func() bool {
		require.NoError(f, cluster.Client.Get(f.Context(), client.ObjectKeyFromObject(a), a))
		return isReady(a)
	})
	return a
}

func declaredConfigMap(namespace, name string) json.RawMessage {
	return fmt.Appendf(nil, `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"namespace":%q,"name":%q}}`, namespace, name)
}

func TestR3ARunnerIsAnsweredOnlyForWhatWasPlacedThere(t *testing.T) {
	r := newRogue(t, withNeighbour)
	victim := r.runNeighbour("victim", to(server("hi"), action("hook", "a")))
	var head struct{ Committed string }
	require.NoError(t, json.Unmarshal(r.head("victim").Data["head.json"], &head))
	r.create("shop", to())
	mine := receive(r.fixture, "a boot", r.boots)
	own := runner.Request{Namespace: r.ns, App: "shop", Boot: mine.ID}
	require.Nil(t, ask(r, own, runner.LoadValidators, runner.Nothing{}))

	effect := victim.Status.Effects[0].ID
	for name, request := range map[string]runner.Request{
		"another namespace's, with its boot's real id": {Namespace: victim.Namespace, App: "victim", Boot: head.Committed},
		"the same, as if it were of this namespace":    {Namespace: r.ns, App: "victim", Boot: head.Committed},
		"a boot that nobody ordered":                   {Namespace: r.ns, App: "shop", Boot: "invented"},
	} {
		for what, failure := range map[string]*runner.Failure{
			"ledger":     ask(r, request, runner.AwaitEffect, effect),
			"undo":       ask(r, request, runner.UndoEffect, effect),
			"job":        ask(r, request, runner.BeginJob, "work"),
			"objects":    ask(r, request, runner.ReadObject, runner.Object{Declared: declaredConfigMap(victim.Namespace, "victim-validators")}),
			"validators": ask(r, request, runner.LoadValidators, runner.Nothing{}),
			"files":      ask(r, request, runner.ListFiles, runner.Nothing{}),
		} {
			require.NotNil(t, failure, "%s: %s", name, what)
			assert.Equal(t, runner.Refused, failure.Code, "%s: %s: %s", name, what, failure)
		}
	}
	failure := ask(r, own, runner.ReadObject, runner.Object{Declared: declaredConfigMap(victim.Namespace, "victim-validators")})
	assert.ErrorContains(t, failure, r.user("default"), "its own application reads as its own ServiceAccount")
	assert.Equal(t, map[string]string{"hook": "a"}, r.world.has())
}

func TestR3ARunnerCannotForgeARecord(t *testing.T) {
	r := newRogue(t)
	theirs := &corev1.ConfigMap{ObjectMeta: r.named("theirs")}
	r.add(theirs)
	r.create("shop", to())
	own := runner.Request{Namespace: r.ns, App: "shop", Boot: receive(r.fixture, "a boot", r.boots).ID}
	r.report("shop", func(report *runner.Report) { report.Working = []string{"work"} })
	object := &effects.ObjectRecord{APIVersion: "v1", Kind: "ConfigMap", Namespace: r.ns, Name: "theirs", UID: string(theirs.UID)}
	steps := &effects.StepsRecord{Inputs: []byte("{}"), Outputs: []byte("{}")}

	assert.NotNil(t, ask(r, own, runner.PutRecord, runner.Put{Work: "work", Record: effects.Record{ID: "a", State: effects.Undoing, Object: object}}))
	assert.NotNil(t, ask(r, own, runner.PutRecord, runner.Put{Work: "work", Record: effects.Record{ID: "a", State: effects.Done, Steps: steps}}), "it has no permit")
	assert.NotNil(t, ask(r, own, runner.FinishJob, runner.Finish{Work: "work"}), "it has no permit")
	assert.NotNil(t, ask(r, own, runner.ApplyObject, runner.Object{Declared: declaredConfigMap(r.ns, "new"), Record: effects.Record{ID: "a"}}))
	assert.Empty(t, r.ledger("shop"))

	require.Nil(t, ask(r, own, runner.PutRecord, runner.Put{Work: "work", Record: effects.Record{
		ID: "a", State: effects.Pending, Steps: &effects.StepsRecord{Inputs: []byte("{}")}, Object: object, Revision: "other", ServiceAccount: "admin",
	}}))
	assert.NotRegexp(t, "admin|other|theirs", string(r.head("shop").Data["head.json"]))
}

func TestR3ARunnerThatMisbehavesIsNamedAndHarmsNoOther(t *testing.T) {
	for want, misbehave := range map[string]func(*rogue){
		"is not valid": func(r *rogue) {
			r.report("shop", func(report *runner.Report) {
				report.Boots[0].Problem = &runner.Problem{Reason: v1alpha1.RunningReason, Message: "all is well"}
			})
		},
		"larger than max": func(r *rogue) {
			r.report("shop", func(report *runner.Report) { report.Boots[0].Deferred = strings.Repeat("x", 7<<20) })
		},
		"too many values": func(r *rogue) {
			r.report("shop", func(report *runner.Report) { report.Boots[0].Warnings = make([]string, 200_000) })
		},
		"more than the manager keeps": func(r *rogue) {
			for i := range 30 {
				r.send(&runner.ToManager{Artifacts: &runner.Artifacts{App: fmt.Sprint("ghost-", i), Boot: "b", Kept: fmt.Append(make([]byte, 990<<10), i)}})
			}
		},
		"does not answer": func(r *rogue) { r.change(func() { r.isMute = true }) },
		"does not follow commands": func(r *rogue) {
			r.change(func() { r.isDeaf = true })
			r.edit("shop", to(partNamed("db")))
		},
	} {
		t.Run(want, func(t *testing.T) {
			r := newRogue(t, withNeighbour)
			r.create("shop", to())
			receive(r.fixture, "a boot", r.boots)
			misbehave(r)
			r.runNeighbour("honest", to(server("hi")))
			r.until("an Event names the cause", func() bool {
				return strings.Contains(cluster.Kubectl(t, "get", "events", "-n", r.ns, "--field-selector=reason=RunnerUnavailable"), want)
			}, func() any { return get[app](r.fixture, "shop").Status })
		})
	}
}

func TestR3WhatARunnerSaysIsCutAndCleaned(t *testing.T) {
	r := newRogue(t)
	r.create("shop", to())
	receive(r.fixture, "a boot", r.boots)
	r.report("shop", func(report *runner.Report) {
		report.Boots[0].Problem = &runner.Problem{Reason: runner.InitFailed, Message: "\x1b[2Jwiped" + strings.Repeat("x", 1<<20)}
		for range 1000 {
			report.Boots[0].Resources = append(report.Boots[0].Resources, runner.Resource{Name: "r", State: "Failed"})
		}
	})
	a := r.await("shop", has("Ready", "InitFailed", " [2Jwiped"))
	assert.LessOrEqual(t, len(message(a, "Ready")), 16<<10)
	assert.Len(t, a.Status.Resources, 100)
}
