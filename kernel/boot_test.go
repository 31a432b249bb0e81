package kernel_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// reading returns a hook that evaluates an expression which the compiler does not see.
func reading(source string) hook {
	return func(ctx context.Context, r *kernel.Resource) error {
		compiled, err := expr.Compile(source)
		if err == nil {
			_, err = compiled.Eval(ctx, r.Scope())
		}
		return err
	}
}

func TestI1APassCreatesThenInitializes(t *testing.T) {
	p := newProbe()
	require.NoError(t, p.fixture(t, things("late:a", "a", "b")).App().Init(t.Context()))
	assert.Equal(t, []string{"+a create", "+b create", "+a init", "+b init", "+late create", "+late init"}, p.take())
}

func TestI1FatalErrorsEndTheBootAtOnce(t *testing.T) {
	for _, code := range []string{fault.Fatal, fault.VisibilityDenied} {
		p := newProbe()
		p.hooks["a create"] = failing(1, fault.New(code, "stop"))
		err := p.fixture(t, things("a", "b")).App().Init(t.Context())
		assert.Equal(t, code, fault.CodeOf(err))
		assert.True(t, kernel.IsFatal(err))
		assert.Equal(t, []string{"+a create", "-a create"}, p.take())
	}
}

func chainOfReads(length int) string {
	var text strings.Builder
	for i := range length {
		fmt.Fprintf(&text, "---\nkind: P.Thing\nmetadata: { name: r%d }\ntag: !cel resources.r%d.tag\n", i, i+1)
	}
	return text.String() + things(fmt.Sprint("r", length)) + "tag: end\n"
}

func TestI1AChainOfReadsInWorstOrderBootsWithOneAttemptEach(t *testing.T) {
	p := newProbe()
	var tag any
	p.hooks["r0 init"] = func(_ context.Context, r *kernel.Resource) error {
		tag = r.Config().At("tag")
		return nil
	}
	require.NoError(t, p.fixture(t, chainOfReads(500)).App().Init(t.Context()))
	assert.Len(t, p.take(), 2*501)
	assert.Equal(t, "end", tag)
}

func TestI2OnlyAFirstCreationIsProgress(t *testing.T) {
	p := newProbe()
	p.hooks["a init"] = failing(always, errBroken)
	app := p.fixture(t, things("a")).App()

	require.Error(t, app.Init(t.Context()))
	assert.Equal(t, 2, count(p.take(), "+a init"), "the first creation earns one more pass")
	require.Error(t, app.Init(t.Context()))
	assert.Equal(t, 1, count(p.take(), "+a init"))
}

func TestALaterInitRetriesOnlyWhatIsLeft(t *testing.T) {
	p := newProbe()
	p.hooks["a create"] = failing(always, errBroken)
	app := p.fixture(t, things("a", "b:a", "fine")).App()
	require.Error(t, app.Init(t.Context()))
	p.take()

	delete(p.hooks, "a create")
	require.NoError(t, app.Init(t.Context()))
	assert.Equal(t, []string{"+a create", "+a init", "+b create", "+b init"}, p.take())
}

func TestI3AFailedPublicationIsAFailedInit(t *testing.T) {
	p := newProbe()
	p.hooks["a publish"] = failing(1, errBroken)
	require.NoError(t, p.fixture(t, things("a", "reader")+"tag: !cel resources.a.size").App().Init(t.Context()))
	assert.Equal(t, []string{"+a create", "+a init", "-a init", "-a create", "+a create", "+a init", "+reader create", "+reader init"}, p.take())
}

const billing = `
kind: Telo.Application
metadata: { name: Test }
imports: { P: builtin:probe, Billing: ./billing }
---
kind: P.Thing
metadata: { name: user }
needs: [!ref Billing.fine ]
---
kind: Billing.Wrapper
metadata: { name: wrapped }
-- billing/telo.yaml --
kind: Telo.Library
metadata: { name: BillingLibrary }
imports: { P: builtin:probe }
exports: { kinds: [Wrapper], resources: [fine] }
---
kind: Telo.Definition
metadata: { name: Wrapper }
capability: Telo.Runnable
schema: { type: object }
resources: [{ kind: P.Thing, metadata: { name: inner } }]
run: inner
---
kind: P.Thing
metadata: { name: fine }
---
kind: P.Thing
metadata: { name: api }
needs: [!ref db ]
---
kind: P.Thing
metadata: { name: db }
`

func TestI4ADiscardedImportTakesBackAllThatItBrought(t *testing.T) {
	p := newProbe()
	p.hooks["Billing.db init"] = failing(always, errBroken)
	app := p.files(t, billing).App()
	require.Error(t, app.Init(t.Context()))

	history := p.take()
	assert.Positive(t, count(history, "+Billing.fine init"))
	assert.Equal(t, count(history, "+Billing.fine init"), count(history, "-Billing.fine init"), "its child context is unwound")
	assert.NotContains(t, history, "+user create", "its instances are out of reach")
	assert.NotContains(t, history, "+wrapped create", "and so are its kinds")

	delete(p.hooks, "Billing.db init")
	require.NoError(t, app.Init(t.Context()), "its alias can be taken again")
	assert.Equal(t, 1, count(p.take(), "+Billing.fine init"))
}

func TestI5AnImportsFailuresNestUnderIt(t *testing.T) {
	p := newProbe()
	p.hooks["Billing.db init"] = failing(always, errBroken)
	app := p.files(t, billing).App()

	err := app.Init(t.Context())
	assert.Equal(t, "Billing.db (billing/telo.yaml:20): ERR_RESOURCE_INITIALIZATION_FAILED: broken", fault.Describe(err))
	assert.Equal(t, []string{
		"Billing.db Failed", "Billing.api Deferred by Billing.db", "Billing Deferred by Billing.db",
		"user Deferred by Billing.db", "wrapped Deferred by Billing.db",
	}, states(app))
}

func TestAWithheldResourceInAnImportIsNotBuiltAgain(t *testing.T) {
	p := newProbe()
	p.hooks["Billing.db init"], p.refusing["Billing.db init"] = failing(1, errBroken), true
	app := p.files(t, billing).App()
	require.Error(t, app.Init(t.Context()))
	require.Error(t, app.Init(t.Context()))
	assert.Equal(t, 1, count(p.take(), "+Billing.db init"))
	assert.Equal(t, "Billing.db Withheld", states(app)[0])
	require.Len(t, app.Report().Refusals, 1)

	p.refusing["Billing.db init"] = false
	require.True(t, app.Recover(t.Context()))
	require.NoError(t, app.Init(t.Context()))
}

func TestI5DeferralsAreAttributedToTheRootOfTheirChain(t *testing.T) {
	p := newProbe()
	p.hooks["root create"] = failing(always, errBroken)
	p.hooks["reader init"] = reading("resources.middle.size")
	// It fails by its own code, although the cause that it wraps is a deferral.
	p.hooks["own init"] = func(ctx context.Context, r *kernel.Resource) error {
		return fault.New("OWN", "%w", reading("resources.middle.size")(ctx, r))
	}
	app := p.fixture(t, things("top:middle", "middle:root", "reader", "own", "root")).App()
	require.Error(t, app.Init(t.Context()))
	assert.Equal(t, []string{"own Failed", "root Failed", "top Deferred by root", "middle Deferred by root", "reader Deferred by root"}, states(app))
	assert.Len(t, app.Report().RootCauses(), 2)
}

func TestI5IfAllAreDeferralsAllAreShown(t *testing.T) {
	p := newProbe()
	p.hooks["a init"], p.hooks["b init"] = reading("resources.b.size"), reading("resources.a.size")
	app := p.fixture(t, things("a", "b", "fine")).App()
	require.Error(t, app.Init(t.Context()))

	causes := app.Report().RootCauses()
	require.Len(t, causes, 2)
	assert.Equal(t, "waits for 'b'", causes[0].Message)
}

func TestAWaitingResourceHoldsUpOnlyItsReaders(t *testing.T) {
	p := newProbe()
	p.hooks["a init"] = failing(always, kernel.Wait("no address yet"))
	app := p.fixture(t, things("a", "b:a", "c")).App()
	require.Error(t, app.Init(t.Context()))
	assert.Equal(t, []string{"a Waiting", "b Deferred by a", "c Initialized"}, states(app))
	assert.Equal(t, 1, count(p.take(), "+a create"))
}

const observer = `
targets: [%s, { invoke: !ref Console.writeLine , inputs: { output: "port ${{ resources.server.status.port }}" } }]
---
kind: P.Watched
metadata: { name: server }
`

func TestI6ObservedStateIsPushedAfterTheStartAndChecked(t *testing.T) {
	report := func(port any) hook {
		return func(_ context.Context, r *kernel.Resource) error { return r.SetStatus(value.MapOf("port", port)) }
	}
	manifest := fmt.Sprintf(observer, "!ref server ")
	p := newProbe()
	p.hooks["server run"] = report(8080.0)
	assert.Equal(t, "port 8080\n", p.fixture(t, manifest).Output())

	for code, hooks := range map[string]map[string]hook{
		fault.StatusBeforeStart: {"server init": report(8080.0)},
		fault.StatusInvalid:     {"server run": report("http")},
		fault.StatusUnavailable: {},
	} {
		p.hooks = hooks
		assert.Contains(t, fault.Describe(p.fixture(t, manifest).Run()), code)
	}

	p.hooks = map[string]hook{"a run": report(1.0)}
	assert.Equal(t, fault.StatusUndeclared, fault.CodeOf(p.fixture(t, "targets: [!ref a ]\n"+things("a")).Run()))
}

func TestAPanicFailsItsResourceAlone(t *testing.T) {
	p := newProbe()
	p.hooks["a init"] = func(context.Context, *kernel.Resource) error { panic("boom") }
	app := p.fixture(t, things("a", "b")).App()
	require.ErrorContains(t, app.Init(t.Context()), "panicked: boom")
	assert.Equal(t, []string{"a Failed", "b Initialized"}, states(app))
}

func TestRunFieldBootsOnlyWhatItsStepsNeed(t *testing.T) {
	p := newProbe()
	var address string
	p.hooks["action init"] = func(_ context.Context, r *kernel.Resource) error {
		address = r.Address()
		return nil
	}
	manifest := things("unrelated", "pool", "client:pool", "action") + `
steps: [{ name: do, invoke: !ref unrelated }]
undo:
  - { name: call, invoke: !ref client }
  - { name: say, invoke: !ref Console.writeLine , inputs: { output: !cel inputs.id } }
`
	require.NoError(t, p.fixture(t, manifest).Run())
	p.take()

	f := p.fixture(t, manifest)
	require.NoError(t, f.App().RunField(t.Context(), address, "undo", value.MapOf("inputs", value.MapOf("id", "w1"))))
	assert.Equal(t, []string{"+pool create", "+pool init", "+client create", "+client init", "+client run"}, p.take())
	assert.Equal(t, "w1\n", f.Stdout.String())
}
