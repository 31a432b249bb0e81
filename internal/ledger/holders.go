package ledger

import (
	"slices"

	"github.com/telo-operator/telo-operator/effects"
)

// Deleting a Namespace or a CRD deletes all that is in it. So one that holds a retained object is
// retained too, also after the ledger has given that object up.

// HoldsRetained reports whether deleting the object with an id would delete one that is retained.
func (h *Head) HoldsRetained(id string) bool {
	holder, _ := h.Effect(id)
	return holder.Object != nil && (holder.Object.Holds ||
		holder.Object.MayHold() && slices.ContainsFunc(h.Effects, func(e effects.Record) bool { return isRetainedIn(holder.Object, e) }))
}

// markHolders is called before the effect with an id is dropped.
func (h *Head) markHolders(id string) {
	dropped, _ := h.Effect(id)
	if !dropped.Retain {
		return
	}
	for i, record := range h.Effects {
		if record.Object != nil && isRetainedIn(record.Object, dropped) {
			marked := *record.Object
			marked.Holds = true
			h.Effects[i].Object = &marked
		}
	}
}

func isRetainedIn(holder *effects.ObjectRecord, record effects.Record) bool {
	return record.Retain && record.Object != nil && holder.Contains(record.Object)
}
