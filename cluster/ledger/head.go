package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/effects"
)

// Head is the state of a ledger; writing it commits a change. It is a stored format, and is not
// changed once it is shared.
type Head struct {
	// Holder is the manager that wrote it last.
	Holder string    `json:"holder"`
	UID    types.UID `json:"uid"`
	// Mark is the value of the application's annotation, by which a restored one is known.
	Mark string `json:"mark"`

	// Ready is the last revision that became ready.
	Ready string `json:"ready,omitempty"`
	// ReadyIsJob is set if its targets are not to run when it comes back.
	ReadyIsJob bool `json:"readyIsJob,omitempty"`
	// Unsettled is set when an attempt has touched an effect since.
	Unsettled bool `json:"unsettled,omitempty"`
	// Lost is set from the loss of an earlier ledger until a revision becomes ready.
	Lost bool `json:"lost,omitempty"`
	// Deleting is set once undoing everything has begun.
	Deleting bool `json:"deleting,omitempty"`

	Job        *Job        `json:"job,omitempty"`
	RolledBack *RolledBack `json:"rolledBack,omitempty"`
	// Effects are in the order in which they were made.
	Effects []effects.Record `json:"effects,omitempty"`
}

// Job is the result of the last job whose targets ran to their end.
type Job struct {
	// Spec is that of the revision, and Request the value of the annotation that asks for a retry.
	Spec    string `json:"spec"`
	Request string `json:"request,omitempty"`
	// Failure is empty if it completed.
	Failure   string                    `json:"failure,omitempty"`
	Resources []v1alpha1.ResourceStatus `json:"resources,omitempty"`
}

// Covers reports whether the result stands for a revision, so that its targets must not run again.
func (j *Job) Covers(revision *Revision, request string) bool {
	return j != nil && j.Spec == revision.Spec && (request == "" || request == j.Request)
}

// RolledBack is a revision that timed out and was given up.
type RolledBack struct {
	Revision string `json:"revision"`
	// Intent stands for the whole spec but its replicas.
	Intent  string `json:"intent"`
	Request string `json:"request,omitempty"`
	// Cause is why it was not ready.
	Cause     string                    `json:"cause"`
	Resources []v1alpha1.ResourceStatus `json:"resources,omitempty"`
}

// Covers reports whether nothing has changed since the rollback.
func (r *RolledBack) Covers(revision *Revision, intent, request string) bool {
	return r != nil && r.Revision == revision.ID && r.Intent == intent && (request == "" || request == r.Request)
}

// Effect returns the record with an id.
func (h *Head) Effect(id string) (effects.Record, bool) {
	if i := h.index(id); i >= 0 {
		return h.Effects[i], true
	}
	return effects.Record{}, false
}

// Undoing reports whether any effect is to be undone.
func (h *Head) Undoing() bool {
	return slices.ContainsFunc(h.Effects, func(e effects.Record) bool { return e.State == effects.Undoing })
}

func (h *Head) index(id string) int {
	return slices.IndexFunc(h.Effects, func(e effects.Record) bool { return e.ID == id })
}

func (h *Head) put(record effects.Record) {
	if i := h.index(record.ID); i >= 0 {
		h.Effects[i] = record
	} else {
		h.Effects = append(h.Effects, record)
	}
}

func (h *Head) remove(ids ...string) {
	h.Effects = slices.DeleteFunc(h.Effects, func(e effects.Record) bool { return slices.Contains(ids, e.ID) })
}

// revisions returns those that must be kept: the ready one, and any whose steps undo an effect.
func (h *Head) revisions() map[string]bool {
	needed := map[string]bool{h.Ready: true}
	for _, e := range h.Effects {
		if e.Steps != nil {
			needed[e.Revision] = true
		}
	}
	delete(needed, "")
	return needed
}

func (h *Head) clone() *Head {
	copied := *h
	copied.Effects = slices.Clone(h.Effects)
	return &copied
}

func decodeHead(data []byte) (*Head, error) {
	head := &Head{}
	if err := json.Unmarshal(data, head); err != nil {
		return nil, err
	}
	if head.UID == "" {
		return nil, errors.New("it names no application")
	}
	for _, e := range head.Effects {
		if (e.Steps == nil) == (e.Object == nil) {
			return nil, fmt.Errorf("the effect %s is of no known sort", e.ID)
		}
	}
	return head, nil
}
