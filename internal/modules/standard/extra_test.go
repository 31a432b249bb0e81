package standard_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/kernel"
)

func importing(name, imported string) kernel.Module {
	return kernel.Module{Name: name, Manifest: "kind: Telo.Library\nmetadata: { name: Extra }\nimports: { Other: builtin:" + imported + " }\n"}
}

func defining(capability string) kernel.Module {
	module := importing("a", "timer")
	module.Manifest += "---\nkind: Telo.Definition\nmetadata: { name: Greet }\nschema: { type: object }\ncapability: " + capability
	return module
}

func TestExtraModulesImportEachOtherInAnyOrder(t *testing.T) {
	modules, err := standard.With(importing("a", "b"), importing("b", "timer"))
	require.NoError(t, err)
	assert.Len(t, modules, len(standard.Modules())+2)
}

func TestAnExtraModuleThatCouldNotServeIsRefused(t *testing.T) {
	stray := importing("a", "timer")
	stray.Controllers = map[string]kernel.Controller{"Gret": nil}
	strayCheck := importing("a", "timer")
	strayCheck.Checks = map[string]kernel.Check{"Gret": nil}
	for want, extra := range map[string][]kernel.Module{
		"'My_Module' cannot be imported":     {importing("My_Module", "timer")},
		"'sql' has the name of a standard":   {importing("sql", "timer")},
		"'telo' has the name of a standard":  {importing("telo", "timer")},
		"'a' is given twice":                 {importing("a", "timer"), importing("a", "timer")},
		"'a' does not compile":               {importing("a", "b"), importing("b", "a")},
		"'empty' does not compile":           {{Name: "empty"}},
		"must be a Telo.Library":             {{Name: "a", Manifest: "kind: Telo.Application\nmetadata: { name: A }"}},
		"a controller for the kind 'Gret', ": {stray},
		"a check for the kind 'Gret', ":      {strayCheck},
		"'Greet', and has no controller":     {defining("Telo.Invocable")},
		"CAPABILITY_UNKNOWN":                 {defining("Telo.Server")},
	} {
		_, err := standard.With(extra...)
		assert.ErrorContains(t, err, want)
	}
}
