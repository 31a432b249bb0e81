package durablelocal_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// everyForm takes its way by values that would differ if they were computed again.
const everyForm = `
steps:
  - { name: nonce, value: !cel uuidv4() }
  - { name: turn, value: !cel 0 }
  - name: rounds
    while: !cel steps.turn.result < 2
    do:
      - name: pick
        if: !cel steps.turn.result == 0
        then: [{ name: a, invoke: !ref body, inputs: { do: then, id: !cel stepId(), fresh: !cel uuidv4() } }]
        elseif:
          - if: true
            then:
              - name: sort
                switch: !cel "'a/b'"
                cases:
                  a/b:
                    - name: guarded
                      try:
                        - { name: b, invoke: !ref body, inputs: { do: try, id: !cel stepId() } }
                        - { name: c, invoke: !ref body, inputs: { do: fail, id: !cel stepId() } }
                      catch: [{ name: d, invoke: !ref body, inputs: { do: !cel error.code + string(error.data.n), id: !cel stepId() } }]
                      finally: [{ name: e, invoke: !ref body, inputs: { do: finally, id: !cel stepId() } }]
      - { name: turn, value: !cel steps.turn.result + 1 }
  - { name: never, when: false, invoke: !ref body }
  - name: each
    invoke:
      kind: Run.Projection
      collection: !cel "[uuidv4(), uuidv4()]"
      steps:
        - name: twice
          invoke:
            kind: Run.Loop
            maxIterations: 2
            steps: [{ name: f, invoke: !ref body, inputs: { do: !cel inputs.item + string(iteration), id: !cel stepId() } }]
          inputs: { item: !cel "'item' + string(index)" }
  - { name: last, invoke: !ref body, inputs: { do: last, id: !cel stepId(), fresh: !cel steps.nonce.result } }
`

// The file as it is during an effect is what a crash at that moment leaves.
func TestARunGoesOnFromTheStepThatWasCutOff(t *testing.T) {
	for _, compactAfter := range []int{3, 1000} {
		t.Run(fmt.Sprint(compactAfter), func(t *testing.T) {
			workflow := fmt.Sprintf("compactAfter: %d", compactAfter) + everyForm
			var crashes, inputs []string
			observe := func(w *world) *world {
				w.effect = func(_ context.Context, given *value.Map) (any, error) {
					text, _ := value.Text(given)
					crashes, inputs = append(crashes, w.journal()), append(inputs, text)
					if given.Text("do") == "fail" {
						return nil, fault.Throw("NO", "refused").WithData(value.MapOf("n", int64(7)))
					}
					return given, nil
				}
				return w
			}
			first := observe(newWorld(t))
			want := first.boot(workflow).begin().completed()
			require.Equal(t, []string{"then", "try", "fail", "NO7", "finally", "item00", "item01", "item10", "item11", "last"}, first.effects())
			firstInputs, ids := inputs, map[string]bool{}
			for i, crash := range slices.Clone(crashes) {
				_, id, _ := strings.Cut(firstInputs[i], `"id":"`)
				ids[id[:36]] = true
				again := observe(newWorld(t))
				inputs = nil
				require.NoError(t, os.WriteFile(again.file(), []byte(crash+`{"path":"steps/torn","kind":"st`), 0o600))
				revision := again.boot(workflow)
				assert.Equal(t, want, revision.completed(), "crash %d", i)
				assert.Equal(t, firstInputs[i:], inputs, "crash %d", i)
				revision.stop()
			}
			assert.Len(t, ids, len(firstInputs))
		})
	}
}

func TestCompactionBoundsALongRun(t *testing.T) {
	w := newWorld(t)
	steps := w.boot(`
compactAfter: 50
steps:
  - { name: n, value: !cel 0 }
  - name: count
    while: !cel steps.n.result < 1000
    do: [{ name: n, value: !cel steps.n.result + 1 }]`).begin().completed()
	assert.Equal(t, int64(1000), steps.Map("n").At("result"))
	assert.Less(t, strings.Count(w.journal(), "\n"), 60)
}

func TestARetryRepeatsOnlyWhatFailedAndCountsAcrossRestarts(t *testing.T) {
	w := newWorld(t)
	w.effect = func(_ context.Context, inputs *value.Map) (any, error) {
		if inputs.Text("do") == "flaky" {
			return nil, fault.Throw("BUSY", "busy")
		}
		return nil, nil
	}
	workflow := `
steps:
  - name: both
    invoke: { kind: Telo.Sequence, steps: [` + do("once") + `, ` + do("flaky") + `] }
    retry: { attempts: 2, initialDelay: 1, factor: 3600000, maxDelay: 3600000, jitter: none }`
	w.boot(workflow).begin().parkedAt("steps/both").stop()
	assert.Equal(t, []string{"once", "flaky", "flaky"}, w.effects())

	app := w.write(workflow)
	app.Host.Clock = ahead{}
	assert.Equal(t, "BUSY", w.start(app).failed())
	assert.Equal(t, []string{"once", "flaky", "flaky", "flaky"}, w.effects())
}

func TestARegionRunsAgainAsAWholeWithItsPinnedValues(t *testing.T) {
	w := newWorld(t)
	r := w.boot(`
steps:
  - name: region
    invoke:
      kind: Durable.Idempotent
      reason: it upserts
      steps:
        - { name: id, invoke: { kind: Durable.Value, value: !cel uuidv4() } }
        - { name: write, invoke: !ref body, inputs: { do: !cel steps.id.result } }
        - ` + await("go")).begin().parkedAt("steps/region/go").deliver("go")
	r.completed()
	assert.Equal(t, []string{w.effects()[0], w.effects()[0]}, w.effects())
	assert.Equal(t, []any{"Durable.Idempotent (idempotent): it upserts"}, r.Call("result", "run", "r").At("collapseReasons"))
	assert.NotContains(t, w.journal(), `"steps/region/write`)
}

// Its order of calls may be another next time, so no record may answer for one of them.
func TestWhatAnUnknownResourceCallsIsNotRecorded(t *testing.T) {
	w := newWorld(t)
	app := w.write("steps: [" + do("outer") + "]" + `
---
kind: Telo.Sequence
metadata: { name: inner }
steps: [{ name: echo, value: !cel inputs.n }, { name: nap, when: !cel inputs.n == 3, invoke: { kind: Durable.Sleep, for: 1h } }]`)
	w.effect = func(ctx context.Context, _ *value.Map) (any, error) {
		var results []any
		for n := range int64(4) {
			result, err := app.Ref("inner").Invoke(ctx, value.MapOf("n", n))
			steps, _ := result.(*value.Map)
			results = append(results, steps.Map("echo").At("result"), fault.CodeOf(err))
		}
		return results, nil
	}
	assert.Equal(t, []any{int64(0), "", int64(1), "", int64(2), "", nil, "ERR_DURABLE_SUSPEND_FORBIDDEN"}, w.start(app).begin().completed().Map("outer").At("result"))
	assert.NotContains(t, w.journal(), "/echo")
}

func TestAStreamFailsItsStep(t *testing.T) {
	w := newWorld(t)
	w.effect = func(context.Context, *value.Map) (any, error) { return value.MapOf("body", value.StreamOf()), nil }
	assert.Equal(t, "ERR_DURABLE_UNJOURNALABLE_VALUE", w.boot("steps: ["+do("read")+"]").begin().failed())
}

func TestSecretsStayOutOfTheJournalAndAreReadAgain(t *testing.T) {
	const workflow = `
steps:
  - name: call
    invoke: !ref body
    inputs: { headers: { id: !cel uuidv4(), authorization: !cel "'Bearer ' + '%s' + '%s'" } }`
	var (
		seen  []*value.Map
		crash string
	)
	for _, secret := range []string{"old7Hq2xLm9Zp4Rt", "new3Vb8nKd5Wy1Sc"} {
		w := newWorld(t)
		w.effect = func(_ context.Context, inputs *value.Map) (any, error) {
			seen, crash = append(seen, inputs.Map("headers")), w.journal()
			return nil, fault.Throw("DENIED", "%s was refused", inputs.Map("headers").Text("authorization"))
		}
		require.NoError(t, os.WriteFile(w.file(), []byte(crash), 0o600))
		app := w.write(fmt.Sprintf(workflow, secret[:7], secret[7:])).Boot()
		app.Running.Secrets().Add(secret)
		assert.Equal(t, "DENIED", (&revision{App: app, t: t}).begin().failed())
		assert.NotContains(t, w.journal()+app.Stderr.String(), secret)
		assert.Equal(t, "Bearer "+secret, seen[len(seen)-1].Text("authorization"))
	}
	assert.Equal(t, seen[0].Text("id"), seen[1].Text("id"))
}
