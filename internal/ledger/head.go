package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// Head is the state of a ledger; writing it commits a change. It is a stored format, and is not
// changed once it is shared.
type Head struct {
	// Holder is the manager that wrote it last.
	Holder string    `json:"holder"`
	UID    types.UID `json:"uid"`
	// NamespaceUID is that of the application's namespace, and SecretUID that of the Secret that this was
	// written to. They decide who may take the ledger up. The first release wrote neither.
	NamespaceUID types.UID `json:"namespaceUID,omitempty"`
	SecretUID    types.UID `json:"secretUID,omitempty"`
	// Mark is the value of the application's annotation, by which a restored one is known.
	Mark string `json:"mark"`

	// Ready is the last revision that became ready.
	Ready string `json:"ready,omitempty"`
	// ReadyIsJob is set if its targets are not to run when it comes back.
	ReadyIsJob bool `json:"readyIsJob,omitempty"`
	// ReadyFollows is set if what it declares or shows may change with its inputs, though it has no effect now.
	ReadyFollows bool `json:"readyFollows,omitempty"`
	// Unsettled is set when an attempt has touched an effect since.
	Unsettled bool `json:"unsettled,omitempty"`
	// Lost is set from the loss of an earlier ledger until a revision becomes ready.
	Lost bool `json:"lost,omitempty"`
	// Deleting is set once undoing everything has begun.
	Deleting bool `json:"deleting,omitempty"`

	// Abandoned is set once the ledger has outlived its namespace. Only an approval hands it to another.
	Abandoned bool `json:"abandoned,omitempty"`

	// Committed is the boot that made Ready so, and Writer the last that was committed, changed an effect
	// or began a job.
	Committed string `json:"committed,omitempty"`
	Writer    string `json:"writer,omitempty"`
	// Writes counts those times, since a writer may write again after another attempt has begun.
	Writes int `json:"writes,omitempty"`
	// Permits are the work that runners may be doing.
	Permits []Permit `json:"permits,omitempty"`
	// Cron is the replica that fires the application's cron ticks.
	Cron *CronOwner `json:"cron,omitempty"`
	// Crashes are the revisions that have ended their runner while they booted.
	Crashes []Crashed `json:"crashes,omitempty"`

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
	Failure   string            `json:"failure,omitempty"`
	Resources []runner.Resource `json:"resources,omitempty"`
	Warnings  []string          `json:"warnings,omitempty"`
	// Work is the id under which it ran.
	Work string `json:"work,omitempty"`
}

// Covers reports whether the result stands for a revision, so that its targets must not run again.
func (j *Job) Covers(of *revision.Settings, request string) bool {
	return j != nil && j.Spec == of.Spec && (request == "" || request == j.Request)
}

// RolledBack is a revision that timed out and was given up.
type RolledBack struct {
	Revision string `json:"revision"`
	// Intent stands for the whole spec but its replicas.
	Intent  string `json:"intent"`
	Request string `json:"request,omitempty"`
	// Cause is why it was not ready.
	Cause     string            `json:"cause"`
	Resources []runner.Resource `json:"resources,omitempty"`
}

// Covers reports whether nothing has changed since the rollback.
func (r *RolledBack) Covers(id, intent, request string) bool {
	return r != nil && r.Revision == id && r.Intent == intent && (request == "" || request == r.Request)
}

// Permit is work that a runner may be doing. Nothing repeats or undoes that work while it is here.
type Permit struct {
	// Work is the id by which the runner lists it.
	Work string `json:"work"`
	// Effect is the action that is being done or undone, and empty for a job's targets.
	Effect string `json:"effect,omitempty"`
	// Request is that of a job.
	Request string `json:"request,omitempty"`
	Worker
	Instance string `json:"instance"`
}

// Worker is a pod or a child process, in the application's namespace.
type Worker struct {
	Runner    string `json:"runner"`
	Dedicated bool   `json:"dedicated,omitempty"`
	StandIn   bool   `json:"standIn,omitempty"`
	Place     string `json:"place"`
}

// CronOwner has the ticks that are due from some time on.
type CronOwner struct {
	Worker
	From time.Time `json:"from"`
}

// Crashed counts the times that a revision has ended its runner while it alone was booting.
type Crashed struct {
	Revision string `json:"revision"`
	Request  string `json:"request,omitempty"`
	Count    int    `json:"count"`
	// How completes "its runner …".
	How string `json:"how"`
}

// CrashesOf returns what is held against a revision, unless a retry has been asked for since.
func (h *Head) CrashesOf(id, request string) Crashed {
	for _, crashed := range h.Crashes {
		if crashed.Revision == id && (request == "" || request == crashed.Request) {
			return crashed
		}
	}
	return Crashed{}
}

// ReadyBasis stands for the ready revision with its outputs. A boot with another basis is out of date.
func (h *Head) ReadyBasis() string { return string(h.UID) + "/" + h.Committed }

// AttemptBasis stands for the effects that a new attempt starts from.
func (h *Head) AttemptBasis() string {
	return string(h.UID) + "/" + h.Writer + "/" + strconv.Itoa(h.Writes)
}

// noteWriter outdates every attempt but a boot's own.
func (h *Head) noteWriter(boot string) {
	h.Writer = boot
	h.Writes++
}

// Follows reports whether nobody else has changed an effect since an attempt began. Only then may it
// go on, and be committed.
func (h *Head) Follows(boot, basis string) bool { return boot == h.Writer || basis == h.AttemptBasis() }

// IsPermitted reports whether a runner may be at work on an effect, or with "" on a job's targets.
func (h *Head) IsPermitted(effect string) bool {
	return slices.ContainsFunc(h.Permits, func(p Permit) bool { return p.Effect == effect })
}

// HasLiveEffects reports whether any effect is to stay.
func (h *Head) HasLiveEffects() bool {
	return slices.ContainsFunc(h.Effects, func(e effects.Record) bool { return e.State != effects.Undoing })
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
	// slices.IndexFunc would copy each record.
	for i := range h.Effects {
		if h.Effects[i].ID == id {
			return i
		}
	}
	return -1
}

func (h *Head) put(record effects.Record) {
	if i := h.index(record.ID); i >= 0 {
		h.Effects[i] = record
	} else {
		h.Effects = append(h.Effects, record)
	}
}

func (h *Head) remove(id string) {
	if i := h.index(id); i >= 0 {
		h.Effects = slices.Delete(h.Effects, i, i+1)
	}
	h.dropPermits(func(p Permit) bool { return p.Effect == id })
}

func (h *Head) dropPermits(over func(Permit) bool) {
	h.Permits = slices.DeleteFunc(h.Permits, over)
	if len(h.Permits) == 0 {
		h.Permits = nil
	}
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

// Clone returns a copy that may be changed.
func (h *Head) Clone() *Head {
	copied := *h
	copied.Effects, copied.Permits, copied.Crashes = slices.Clone(h.Effects), slices.Clone(h.Permits), slices.Clone(h.Crashes)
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
