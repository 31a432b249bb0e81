package fleet_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telo-operator/telo-operator/internal/fleet"
)

type idleProvider struct{}

func (idleProvider) Changed(fleet.Key)         {}
func (idleProvider) Replace(fleet.Key, string) {}

func TestOnlyARunnerWithoutUsersHasTheRollCalledAgain(t *testing.T) {
	roster, listings := []string{"one", "two"}, 0
	f := fleet.New(fleet.Options{
		Provider: func(fleet.Key) fleet.Provider { return idleProvider{} },
		Roster: func(string) []string {
			listings++
			return roster
		},
	})
	defer f.Close()
	key := fleet.Key{Namespace: "team", Name: "default"}
	use := func(name string, needed bool) {
		f.Use(types.NamespacedName{Namespace: key.Namespace, Name: name}, map[fleet.Key]fleet.Use{key: {Needed: needed}})
	}

	use("one", true)
	assert.Equal(t, fleet.Demand{Users: []string{"one"}}, f.Demand(key), "two has not had its say")
	use("two", false)
	assert.True(t, f.Demand(key).Complete)

	roster, listings = append(roster, "three"), 0
	assert.Equal(t, fleet.Demand{Users: []string{"one"}, Complete: true}, f.Demand(key))
	assert.Zero(t, listings)

	use("one", false)
	assert.Equal(t, fleet.Demand{}, f.Demand(key), "three may yet need the runner")
	use("three", false)
	assert.Equal(t, fleet.Demand{Complete: true}, f.Demand(key))
}
