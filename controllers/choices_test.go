package controllers_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// chosenByToken has one action for each value of TOKEN, both at the same place among its resources.
func chosenByToken(a *app) {
	branch := func(value, name string) string {
		resource := strings.Replace(action(name, value), "metadata: { name: "+name+" }\n", "", 1)
		return "--- !if\nmetadata: { name: " + name + " }\nif: !cel variables.mode == '" + value + "'\nthen:\n  " + strings.ReplaceAll(resource, "\n", "\n  ") + "\n"
	}
	a.Spec.Manifest = manifest() + "variables: { mode: { env: TOKEN, type: string, enum: [first, second] } }\n" + branch("first", "one") + branch("second", "two")
}

func TestAnEffectIsUndoneInTheConfigurationThatMadeIt(t *testing.T) {
	f := newFixture(t)
	f.setToken("first")
	f.create("shop", envFromSecret, chosenByToken)
	f.await("shop", isReady)
	assert.Equal(t, map[string]string{"one": "first"}, f.world.has())

	f.setToken("second")
	f.until("only the other action is done", func() bool { return maps.Equal(f.world.has(), map[string]string{"two": "second"}) })
	f.await("shop", isReady)

	f.stop()
	f.setToken("first")
	f.delete("shop")
	f.start()
	f.awaitGone("shop")
	assert.Empty(t, f.world.has())
}
