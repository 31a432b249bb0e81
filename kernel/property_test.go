package kernel_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
)

// chaos gives the resources of a random graph random effects, failures, deferrals and refusals, and
// checks every inverse as it runs.
type chaos struct {
	t      *testing.T
	random *rand.Rand
	needs  map[string][]string
	// standing holds, for each resource, its effects whose inverses have not been tried, oldest first.
	standing map[string][]string
	refused  map[string]bool
	actions  int
	// unwinding is set for the teardown, in which dependents must go first.
	unwinding bool
}

func (c *chaos) stage(ctx context.Context, r *kernel.Resource) error {
	for range c.random.IntN(3) {
		c.actions++
		reason := fmt.Sprint("effect ", c.actions)
		_, err := r.Effect(ctx, reason, func(context.Context) (effects.Inverse, error) {
			c.standing[r.Name()] = append(c.standing[r.Name()], reason)
			return c.inverse(r.Name(), reason, c.random.IntN(12) == 0), nil
		})
		require.NoError(c.t, err)
	}
	switch c.random.IntN(10) {
	case 0:
		return errBroken
	case 1:
		return errNotYet
	}
	return nil
}

func (c *chaos) inverse(owner, reason string, refuses bool) effects.Inverse {
	return func(context.Context) error {
		if c.refused[reason] {
			return errRefused
		}
		own := c.standing[owner]
		require.NotEmpty(c.t, own, "%s is undone twice", reason)
		require.Equal(c.t, reason, own[len(own)-1], "%s is not the newest effect of %s", reason, owner)
		for dependent, needs := range c.needs {
			if slices.Contains(needs, owner) && c.unwinding {
				require.Empty(c.t, c.standing[dependent], "%s is undone before its dependent %s", owner, dependent)
			}
		}
		c.standing[owner] = own[:len(own)-1]
		if c.refused[reason] = refuses; refuses {
			return errRefused
		}
		return nil
	}
}

func TestEveryActionIsUndoneExactlyOnceInOrderOrReportedAsRefused(t *testing.T) {
	actions, refusals := 0, 0
	for seed := range uint64(150) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := &chaos{t: t, random: rand.New(rand.NewPCG(seed, 0)), needs: map[string][]string{}, standing: map[string][]string{}, refused: map[string]bool{}}
			p := newProbe()
			app := p.fixture(t, c.graph(p)).App()
			for range 4 {
				if app.Init(t.Context()) == nil {
					_ = app.RunTargets(t.Context())
					break
				}
			}
			c.unwinding = true
			err := app.Teardown(t.Context())

			var reported, refused []string
			for _, refusal := range app.Report().Refusals {
				reported = append(reported, refusal.Reason)
				require.ErrorContains(t, err, "'"+refusal.Reason+"'")
			}
			for reason, refuses := range c.refused {
				if refuses {
					refused = append(refused, reason)
				}
			}
			require.ElementsMatch(t, refused, reported)
			require.Len(t, c.refused, c.actions, "every inverse has been tried")
			actions, refusals = actions+c.actions, refusals+len(refused)
		})
	}
	require.Greater(t, actions, 1000)
	require.Greater(t, refusals, 100)
}

// graph returns the manifest of a random acyclic graph, declared in random order.
func (c *chaos) graph(p *probe) string {
	var declarations, targets []string
	for i := range 2 + c.random.IntN(10) {
		name := fmt.Sprint("r", i)
		for j := range i {
			if c.random.IntN(4) == 0 {
				c.needs[name] = append(c.needs[name], fmt.Sprint("r", j))
			}
		}
		for _, stage := range []string{" create", " init", " run"} {
			p.hooks[name+stage] = c.stage
		}
		declarations = append(declarations, name+":"+strings.Join(c.needs[name], ","))
		targets = append(targets, "!ref "+name+" ")
	}
	c.random.Shuffle(len(declarations), func(i, j int) { declarations[i], declarations[j] = declarations[j], declarations[i] })
	return "targets: [" + strings.Join(targets, ", ") + "]\n" + things(declarations...)
}
