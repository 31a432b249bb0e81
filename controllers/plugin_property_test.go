package controllers_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/forecast"
	"github.com/telo-operator/telo-operator/internal/objects"
)

var planSeeds = flag.Int("plan-seeds", 3, "how many histories of edits to forecast")

// variants are the ways in which each resource may be written. With "" it is not declared.
var variants = map[string][]string{
	"plain": {"", configMap("plain", "one", "adopt: true"), configMap("plain", "two", "adopt: true"), configMap("plain", "two", "adopt: true", "retain: true"),
		configMap("plain", "one", "adopt: true", "when: false"), configMap("plain", "three", "adopt: true", "createOnly: [data.value]")},
	"base":   {configMap("base", "one"), configMap("base", "two"), kube("base", "v1", "ConfigMap", "data: { value: two, more: one }")},
	"copy":   {"", configMap("copy", "!cel resources.base.object.data.value"), configMap("copy", "two")},
	"frozen": {"", frozen("one", true), frozen("two", true)},
	"login": {"", kube("login", "v1", "Secret", "stringData: { password: !cel uuidv4() }"),
		kube("login", "v1", "Secret", "stringData: { password: !cel uuidv4(), token: !cel secrets.token }"),
		kube("login", "v1", "Secret", `stringData: { password: !cel "'x' + uuidv4()" }`)},
	"service": {kube("service", "v1", "Service", "spec: { ports: [{ port: 80 }] }"), kube("service", "v1", "Service", "spec: { ports: [{ port: 81 }] }")},
	"address": {"", configMap("address", "!cel resources.service.object.spec.clusterIP"), configMap("address", `!cel "string(resources.service.object.spec.ports[0].port)"`)},
	"migrate": {"", migration("v1", ""), migration("v2", ""), migration("!cel resources.base.object.data.value", "")},
	"hook":    {action("hook", "one"), action("hook", "two"), action("hook", "!cel secrets.token")},
	"spare":   {"", "", action("spare", "one"), action("spare", "two")},
	"mirror":  {"", action("mirror", "one"), action("mirror", "!cel resources.base.object.data.value"), action("mirror", "!cel resources.hook.outputs.id")},
	"receipt": {"", configMap("receipt", "!cel resources.hook.outputs.id"), kube("receipt", "v1", "ConfigMap", "data: { value: !cel resources.hook.outputs.id, more: one }")},
	"regions": {"", regions("[eu, us]", "one"), regions("[us, eu]", "one"), regions("[us, asia]", "one"), regions("[eu]", "!cel resources.base.object.data.value")},
	"shown":   {"", "kind: Kube.Output\nmetadata: { name: shown }\nvalue: !cel resources.base.object.data.value"},
}

func frozen(value string, replace bool) string {
	return kube("frozen", "v1", "ConfigMap", "immutable: true, data: { value: "+value+" }", fmt.Sprint("replace: ", replace))
}

func regions(list, value string) string {
	return "kind: Kube.Objects\nmetadata: { name: regions }\nforEach: " + list +
		"\nobject: { apiVersion: v1, kind: ConfigMap, metadata: { name: !cel item }, data: { value: " + value + " } }"
}

// mayBeUnknown are the subjects that read what only a real boot gives, or that have done so before. No other may be unknown.
var mayBeUnknown = []string{"ConfigMap receipt", "ConfigMap address", "action mirror"}

func TestAllThatPlanForecastsIsWhatThenHappens(t *testing.T) {
	t.Parallel()
	for seed := range *planSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			const rounds = 10
			h := history{fixture: newFixture(t), random: rand.New(rand.NewPCG(uint64(seed), 0)), chosen: map[string]string{}, token: "token-number-0"}
			h.apply(tokenFile(h.token))
			for _, name := range slices.Sorted(maps.Keys(variants)) {
				h.vary(name)
			}
			for round := 1; round <= rounds && !t.Failed(); round++ {
				h.forecastAndApply(h.nextFile(round))
			}
		})
	}
}

// history is a manifest that is edited at random.
type history struct {
	*fixture
	random *rand.Rand
	chosen map[string]string
	token  string
	// failing is set while the application has a revision that cannot become ready.
	failing bool
}

func (h *history) vary(name string) {
	h.chosen[name] = variants[name][h.random.IntN(len(variants[name]))]
}

func (h *history) nextFile(round int) string {
	if round > 1 && !h.failing && h.random.IntN(6) == 0 {
		h.token = fmt.Sprint("rotated-", round, "-", h.random.Int())
		return tokenFile(h.token)
	}
	names := slices.Sorted(maps.Keys(variants))
	for range 2 + h.random.IntN(4) {
		h.vary(names[h.random.IntN(len(names))])
	}
	written := maps.Clone(h.chosen)
	h.failing = !h.failing && h.configMap("frozen") != nil && h.random.IntN(4) == 0
	if h.failing {
		written["frozen"] = frozen("refused", false)
	}
	var documents []string
	for _, name := range names {
		if written[name] != "" {
			documents = append(documents, written[name])
		}
	}
	h.random.Shuffle(len(documents), func(i, j int) { documents[i], documents[j] = documents[j], documents[i] })
	return shopFile(envFromSecret, to(append(documents, fmt.Sprint("kind: Run.Value\nmetadata: { name: round }\nvalue: ", round))...))
}

func (h *history) forecastAndApply(file string) {
	before, last := h.lookAround(), get[app](h.fixture, "shop")
	p := h.plan(file)
	require.Equal(h, before, h.lookAround(), "a forecast changes nothing")
	assert.NotContains(h, p.text, h.token)

	h.apply(file)
	outcome, code := isSettled, 1
	if h.failing {
		outcome, code = has(v1alpha1.ReadyCondition, objects.Immutable), 2
	}
	h.await("shop", func(a *app) bool {
		h.completeJob()
		return outcome(a) && (last == nil || otherRevisionThan(last)(a)) && (!h.failing || h.isAtRest(a))
	})
	after := h.lookAround()
	happened := after.since(before)
	if h.failing {
		happened["resource frozen"] = forecast.Fail
	}
	foretold := verbs{}
	for subject, step := range p.steps {
		if step.Verb == forecast.Unknown {
			assert.Contains(h, mayBeUnknown, subject, p.text)
			delete(happened, subject)
			continue
		}
		foretold[subject] = step.Verb
		h.checkDiff(step, before.things[subject].yaml, after.things[subject].yaml)
	}
	h.Log(p.Count())
	assert.Equal(h, code, p.code, p.text)
	assert.Equal(h, happened, foretold, "%s\n%s", file, p.text)
}

// completeJob plays the Jobs' controller.
func (h *history) completeJob() {
	if job := get[batchv1.Job](h.fixture, "migrate"); job != nil && len(job.Status.Conditions) == 0 {
		h.end(job, batchv1.JobComplete)
	}
}

// isAtRest tells a failing revision that has done all that it can, and whose status says so.
func (h *history) isAtRest(a *app) bool {
	return !slices.ContainsFunc(a.Status.Resources, func(r v1alpha1.ResourceStatus) bool { return r.State != "Initialized" && r.Name != "frozen" }) &&
		!slices.ContainsFunc(a.Status.Effects, func(e v1alpha1.EffectStatus) bool { return e.State != "Done" && e.Resource != "frozen" })
}

// checkDiff holds each line of a diff that shows a value against the object, before and after.
func (h *history) checkDiff(step forecast.Step, before, after string) {
	for line := range strings.Lines(step.Diff) {
		shown := strings.TrimLeft(line[1:], " -")
		if strings.HasPrefix(line, "@@") || strings.Contains(line, "***") || strings.Contains(line, "(known after apply)") {
			continue
		}
		if line[0] != '+' {
			assert.Contains(h, before, shown, step.Diff)
		}
		if line[0] != '-' {
			assert.Contains(h, after, shown, step.Diff)
		}
	}
}

// scene is all that an application can have done.
type scene struct {
	things map[string]thing
	deeds  []string
	// done has the actions whose `do` stands.
	done map[string]string
}

type thing struct {
	uid, version, yaml string
	isOwned            bool
}

func (h *history) lookAround() scene {
	s := scene{things: map[string]thing{}, done: h.world.has()}
	h.world.change(func() { s.deeds = slices.Clone(h.world.history) })
	for kind, apiVersion := range map[string]string{"ConfigMap": "v1", "Secret": "v1", "Service": "v1", "Job": "batch/v1"} {
		list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": apiVersion, "kind": kind + "List"}}
		require.NoError(h, cluster.Client.List(h.Context(), list, client.InNamespace(h.ns)))
		for _, item := range list.Items {
			found := thing{uid: string(item.GetUID()), version: item.GetResourceVersion(), isOwned: item.GetAnnotations()[objects.OwnerAnnotation] != ""}
			item.SetManagedFields(nil)
			item.SetResourceVersion("")
			written, err := yaml.Marshal(item.Object)
			require.NoError(h, err)
			found.yaml = string(written)
			// The rest is the manager's own, such as the validators, and the Secret that the test rotates.
			if found.isOwned || item.GetName() == "plain" {
				s.things[kind+" "+item.GetName()] = found
			}
		}
	}
	if a := get[app](h.fixture, "shop"); a != nil {
		for name, output := range a.Status.Outputs {
			s.things["output "+name] = thing{yaml: "outputs:\n" + name + ": " + strings.Trim(string(output.Raw), `"`) + "\n"}
		}
	}
	return s
}

// since returns what has happened to each subject.
func (s scene) since(before scene) verbs {
	happened := verbs{}
	for subject := range before.things {
		happened[subject] = forecast.Prune
	}
	for subject, now := range s.things {
		switch was, existed := before.things[subject]; {
		case !existed:
			happened[subject] = forecast.Create
		case was.uid != now.uid:
			happened[subject] = forecast.Replace
		case was.isOwned && !now.isOwned:
			happened[subject] = forecast.Release
		case was.yaml != now.yaml:
			happened[subject] = forecast.Change
		default:
			delete(happened, subject)
		}
	}
	for subject := range happened {
		if strings.HasPrefix(subject, "output ") {
			happened[subject] = forecast.Publish
		}
	}
	for _, deed := range s.deeds[len(before.deeds):] {
		op, name, _ := strings.Cut(deed, " ")
		switch _, wasDone := before.done[name]; {
		case op == "drop":
			happened["action "+name] = forecast.Undo
		case wasDone:
			happened["action "+name] = forecast.Redo
		default:
			happened["action "+name] = forecast.Do
		}
	}
	return happened
}
