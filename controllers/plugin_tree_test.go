package controllers_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

func TestTreeDrawsWhatBlocksWhatAndWhatIsHeld(t *testing.T) {
	f := newFixture(t)
	var many []string
	for i := range 120 {
		many = append(many, fmt.Sprint("r", i))
	}
	steady := []string{
		configMap("settings", "one", "retain: true"), action("hook", "!cel resources.settings.object.data.value"),
		"kind: Kube.Output\nmetadata: { name: greeting }\nvalue: 'a \"b\" <c>'",
	}
	f.create("shop", to(steady...))
	f.await("shop", isSettled)
	f.world.deny("init db")
	f.edit("shop", to(append(steady, partNamed("db"), partNamed("api", "db.up"))...))
	f.await("shop", has(v1alpha1.ReadyCondition, v1alpha1.InitFailedReason))
	viewer := f.limitedUser("viewer", rule("telo.run", "teloapplications", "get"))

	text, code := f.telo("", "tree", "telo/shop", viewer)
	require.Zero(t, code, text)
	for _, lines := range []string{
		"NS/shop  Not ready (InitFailed)\n├── db  World.Part  Failed\n│   telo.yaml:", "cannot init db",
		"│   └── blocks api  World.Part  Deferred\n",
		"├── settings  Kube.Object  Initialized\n│   └── ConfigMap NS/settings  retained\n",
		"├── hook  Effect.Action  Initialized\n│   └── action hook\n", `└── output greeting = "a \"b\" <c>"`,
	} {
		assert.Contains(t, text, strings.ReplaceAll(lines, "NS", f.ns))
	}
	text, _ = f.telo("", "tree", "shop", "-o", "mermaid")
	for _, line := range []string{"flowchart LR\n", `app --- r0["db<br>World.Part<br>Failed<br>`, "  r0 ==>|blocks| r1\n", "  r3 -.->|needs| r2\n", "#34;b#92;#34;"} {
		assert.Contains(t, text, line)
	}

	// Status lists 100 effects, and the inventory all.
	f.edit("shop", to(regions("["+strings.Join(many, ", ")+"]", "one"), action("count", "!cel string(size(resources.regions.objects))")))
	f.await("shop", isSettled)
	var drawn struct {
		Ready     string
		Resources []struct {
			Name    string
			Needs   []string
			Effects []struct{ Object struct{ Kind, Name string } }
		}
	}
	text, _ = f.telo("", "tree", "shop", "-o", "json")
	require.NoError(t, json.Unmarshal([]byte(text), &drawn), text)
	assert.Equal(t, "True", drawn.Ready)
	require.Len(t, drawn.Resources, 2)
	require.Len(t, drawn.Resources[0].Effects, len(many))
	assert.Equal(t, "r0", drawn.Resources[0].Effects[0].Object.Name)
	assert.Equal(t, []string{"regions"}, drawn.Resources[1].Needs)

	for want, args := range map[string][]string{"not found": {"tree", "absent"}, "name one application": {"tree"}, "the formats are": {"tree", "shop", "-o", "svg"}} {
		text, code = f.telo("", args...)
		assert.Equal(t, 1, code)
		assert.Contains(t, text, want)
	}
}
