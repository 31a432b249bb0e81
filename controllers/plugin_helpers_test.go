package controllers_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/yaml"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/forecast"
	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/internal/plugin"
)

// runPlugin runs `kubectl telo` as the administrator. It has builtin:world, so any deed of its would show there.
func (f *fixture) runPlugin(ctx context.Context, streams genericiooptions.IOStreams, args ...string) int {
	args = append(args, "--kubeconfig", cluster.Kubeconfig, "--cache-dir", f.output.Name()+".cache", "-n", f.ns)
	return plugin.Run(ctx, args, streams, append(standard.Modules(), worldModule(f.world.address)))
}

// telo returns the plugin's output together with its complaints.
func (f *fixture) telo(stdin string, args ...string) (output string, code int) {
	var out bytes.Buffer
	code = f.runPlugin(f.Context(), genericiooptions.IOStreams{In: strings.NewReader(stdin), Out: &out, ErrOut: &out}, args...)
	return out.String(), code
}

// shopFile returns the application "shop" as a user would keep it in a file.
func shopFile(edits ...edit) string {
	a := &app{TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind}, ObjectMeta: metav1.ObjectMeta{Name: "shop"}}
	for _, change := range edits {
		change(a)
	}
	written, _ := yaml.Marshal(a)
	return "---\n" + string(written)
}

func tokenFile(token string) string {
	return "---\n{ apiVersion: v1, kind: Secret, metadata: { name: env }, stringData: { TOKEN: " + token + " } }\n"
}

func (f *fixture) apply(file string) {
	f.Helper()
	cluster.Apply(f, f.ns, file)
}

// isSettled tells an application that has nothing left to do.
func isSettled(a *app) bool {
	for _, effect := range a.Status.Effects {
		if effect.State != "Done" {
			return false
		}
	}
	return isReady(a) && a.Status.Revision == a.Status.ReadyRevision && lacks(v1alpha1.ReconcilingCondition)(a)
}

// planned is a forecast for one application.
type planned struct {
	forecast.Forecast
	text string
	code int
	// steps are the application's, by their subjects without the namespace.
	steps map[string]forecast.Step
}

func (f *fixture) plan(file string, args ...string) planned {
	f.Helper()
	p := planned{steps: map[string]forecast.Step{}}
	p.text, p.code = f.telo(file, append([]string{"plan", "-f", "-", "-o", "json"}, args...)...)
	require.NoError(f, json.Unmarshal([]byte(p.text), &p.Forecast), p.text)
	for _, a := range p.Applications {
		for _, step := range a.Steps {
			p.steps[strings.Replace(step.Subject, f.ns+"/", "", 1)] = step
		}
	}
	return p
}

type verbs = map[string]forecast.Verb

// expectPlan checks every step of the application's.
func (f *fixture) expectPlan(file string, want verbs, args ...string) planned {
	f.Helper()
	p, got := f.plan(file, args...), verbs{}
	for subject, step := range p.steps {
		got[subject] = step.Verb
	}
	assert.Equal(f, want, got, p.text)
	return p
}

// limitedUser may do what the rules say in the namespace, and nothing anywhere else. It returns the flag for it.
func (f *fixture) limitedUser(name string, rules ...rbacv1.PolicyRule) string {
	f.Helper()
	user := f.ns + "-" + name
	// The right that AwaitAccess can see shows that the role has arrived.
	f.grant(f.ns, name, user, append(rules, rule("", "secrets", "deletecollection"))...)
	cluster.AwaitAccess(f, user, f.ns, "deletecollection", true)
	return "--as=" + user
}

func rule(group, resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
}

func streamsTo(out io.Writer) genericiooptions.IOStreams {
	return genericiooptions.IOStreams{In: strings.NewReader(""), Out: out, ErrOut: out}
}
