package plan

import (
	"encoding/json"

	"github.com/telo-operator/telo-operator/internal/runner"
)

// Outputs are those of the ready revision.
type Outputs struct {
	// Known is false while no boot can tell, so that what status has stands.
	Known  bool
	Values map[string]json.RawMessage
}

// outputs asks one boot, since replicas differ in a value that is drawn anew in each.
func (w *world) outputs() Outputs {
	if w.keeper != nil && w.keeper.Phase == runner.Ready {
		return Outputs{Known: true, Values: w.keeper.Outputs}
	}
	return Outputs{Known: w.Head != nil && !w.head.ReadyFollows}
}
