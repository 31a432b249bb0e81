package ledger

import (
	"encoding/json"
	"strings"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// Bounds on an application's durable effects, on their records, and on each error that a record holds.
const (
	maxEffects     = effects.MaxRecords
	maxEffectBytes = 640 << 10
	maxMessage     = 1024
)

// checkRoom refuses growth early enough that the rest of the Secret is left for errors. Their texts do
// not count, since they can be cut.
func (h *Head) checkRoom() error {
	if len(h.Effects) <= maxEffects {
		if data, err := json.Marshal(h.abridged(0).Effects); len(data) <= maxEffectBytes {
			return err
		}
	}
	return fault.Limit("an application may have %d durable effects, whose records may take %d KiB", maxEffects, maxEffectBytes>>10)
}

// encode cuts what is only for people until the head fits in its Secret.
func (h *Head) encode() ([]byte, error) {
	data, err := json.Marshal(h)
	for limit := maxMessage; len(data) > revision.MaxPacked && limit > 0; {
		limit /= 4
		data, err = json.Marshal(h.abridged(limit))
	}
	return data, err
}

// abridged returns a copy with errors of at most limit bytes, and only the first of each list of resources.
func (h *Head) abridged(limit int) *Head {
	short := h.Clone()
	for i := range short.Effects {
		record := &short.Effects[i]
		record.Failure, record.Refusal = clip(record.Failure, limit), clip(record.Refusal, limit)
	}
	if h.Job != nil {
		short.Job = new(*h.Job)
		short.Job.Resources = h.Job.Resources[:min(1, len(h.Job.Resources))]
		short.Job.Warnings = h.Job.Warnings[:min(1, len(h.Job.Warnings))]
	}
	if h.RolledBack != nil {
		short.RolledBack = new(*h.RolledBack)
		short.RolledBack.Resources = h.RolledBack.Resources[:min(1, len(h.RolledBack.Resources))]
	}
	return short
}

// clip never empties a message, because having one is part of a record's state.
func clip(message string, limit int) string {
	if len(message) <= limit {
		return message
	}
	return strings.ToValidUTF8(message[:limit], "") + "…"
}
