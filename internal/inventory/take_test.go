package inventory_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/inventory"
	"github.com/telo-operator/telo-operator/internal/ledger"
)

func TestADigestHasTheSaltOfTheRevisionThatHoldsItsEffect(t *testing.T) {
	head := &ledger.Head{Effects: []effects.Record{{
		ID: "a", State: effects.Done, Revision: "first", SelfContained: true, Steps: &effects.StepsRecord{Inputs: json.RawMessage(`{"pin":"1234","a":1}`)},
	}}}
	secret, none := inventory.NewSalt(map[string]types.UID{"env": "uid"}), inventory.NewSalt(nil)
	first := inventory.Take(head, "first", secret, &inventory.Inventory{})
	// The next revision names no Secret, and the action still has the inputs that came from one.
	next, err := inventory.Decode(inventory.Take(head, "next", none, first).Encode())
	require.NoError(t, err)
	inputs := inventory.Inputs(json.RawMessage(`{"a":1,"pin":"1234"}`))

	_, canTell := next.Entry("a").Matches(inputs, []inventory.Salt{none})
	assert.False(t, canTell)
	matches, _ := next.Entry("a").Matches(inputs, []inventory.Salt{none, secret})
	assert.True(t, matches)
	matches, canTell = next.Entry("a").Matches(`{"a":1,"pin":"1235"}`, []inventory.Salt{secret})
	assert.True(t, canTell && !matches)
	assert.Nil(t, inventory.Take(head, "next", none, &inventory.Inventory{}).Entry("a").Digest)
}

func TestANameThatHoldsASecretIsLeftOut(t *testing.T) {
	object := &effects.ObjectRecord{APIVersion: "v1", Kind: "ConfigMap", Namespace: "team", Name: "for-hunter2"}
	head := &ledger.Head{Effects: []effects.Record{{ID: "a", Description: "ConfigMap team/[REDACTED]", Object: object}}}
	taken := inventory.Take(head, "", inventory.Salt{}, &inventory.Inventory{})
	assert.Equal(t, &inventory.Object{APIVersion: "v1", Kind: "ConfigMap"}, taken.Entry("a").Object)
}

func TestAnInventoryOfALaterReleaseIsRefused(t *testing.T) {
	_, err := inventory.Decode((&inventory.Inventory{Version: 2, Job: &inventory.Job{}}).Encode())
	assert.ErrorContains(t, err, "use the plugin of the manager's release")
}
