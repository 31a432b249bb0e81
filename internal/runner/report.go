package runner

import (
	"encoding/json"
	"slices"

	"github.com/telo-operator/telo-operator/effects"
)

// Report is all that one runner has of one application. It holds no secrets.
type Report struct {
	App string
	// Seen is the number of the last command that the report reflects.
	Seen  uint64
	Boots []BootReport `json:",omitempty"`
	// Working has the ids of the work that is being done under a permit. Work is listed before its
	// permit is asked for, so a permit that is not listed is over.
	Working    []string   `json:",omitempty"`
	Ports      []Port     `json:",omitempty"`
	Assignment Assignment `json:",omitzero"`
	// Forgotten is set from Forget until the next boot.
	Forgotten bool `json:",omitempty"`
	// Gone is set once the runner holds nothing of the application.
	Gone bool `json:",omitempty"`
}

// Phase is how far a boot has come.
type Phase string

// The phases of a boot, in order.
const (
	// Queued is for a boot that waits for one that runs alone, or for its own turn to.
	Queued         Phase = "Queued"
	Compiling      Phase = "Compiling"
	Initializing   Phase = "Initializing"
	RunningTargets Phase = "RunningTargets"
	Ready          Phase = "Ready"
	// Failed is for a job, and Invalid for a revision that cannot boot. Neither is tried again.
	Failed  Phase = "Failed"
	Invalid Phase = "Invalid"
)

// BootReport tells where one boot stands.
type BootReport struct {
	ID       string
	Revision string
	Purpose  Purpose
	Basis    string
	Progress

	// Promoted is set for the boot that new connections go to.
	Promoted bool `json:",omitempty"`
	// Paused is set while it waits to try again, and Woken if what it waited for has changed.
	Paused bool `json:",omitempty"`
	Woken  bool `json:",omitempty"`
	// Tries counts the times that it has paused, and Passes its tries at initializing.
	Tries  int `json:",omitempty"`
	Passes int `json:",omitempty"`
	// Ailments are what is wrong with it once it is ready, the first of them.
	Ailments []Ailment `json:",omitempty"`
	// Stale is set when it rests on something that has changed.
	Stale bool `json:",omitempty"`
	// Follows is set if it has more to do than run its targets, whatever it declares just now.
	Follows bool `json:",omitempty"`
	// Outputs are the values for status, once it is ready.
	Outputs map[string]json.RawMessage `json:",omitempty"`
	// HasCron is set if its manifests have a schedule that only one replica may fire.
	HasCron bool `json:",omitempty"`
	// WroteFiles is the location of the application's files, if this boot was the first to put any there.
	WroteFiles string `json:",omitempty"`

	Stop StopMode `json:",omitempty"`
	// Stuck is set while a stop only retries inverses that refuse.
	Stuck bool `json:",omitempty"`
	// Hung is set when it has been cancelled long ago, and something of it still runs.
	Hung bool `json:",omitempty"`
	// Declared are the durable effects that it wants: for an attempt that is ready, or while it is stuck.
	Declared []effects.Record `json:",omitempty"`
}

// Progress is what status shows of a boot.
type Progress struct {
	Phase Phase
	// Problem is what the last try ended with.
	Problem *Problem `json:",omitempty"`
	// Valid is set once the manifests are known to compile, and Job once targets have run to their end.
	Valid       bool `json:",omitempty"`
	Initialized bool `json:",omitempty"`
	Job         bool `json:",omitempty"`
	// Resources are the first of them, root causes first. Deferred describes all that wait for another.
	Resources []Resource `json:",omitempty"`
	Deferred  string     `json:",omitempty"`
	Warnings  []string   `json:",omitempty"`
	// Refusals are those of process effects, and those that keep a resource withheld.
	Refusals []Refusal `json:",omitempty"`
}

// IsAttempt reports whether the boot is to replace the ready revision, and has not yet.
func (b *BootReport) IsAttempt() bool { return b.Purpose != Resume && !b.Promoted && b.Stop == 0 }

// Serves reports whether the boot answers clients, or is a job that has completed.
func (b *BootReport) Serves() bool {
	return b.Promoted && b.Stop == 0 && b.Phase == Ready && b.Problem == nil
}

// IsBusy reports whether the boot is at work on its way to readiness.
func (b *BootReport) IsBusy() bool {
	return !b.Paused && slices.Contains([]Phase{Compiling, Initializing, RunningTargets}, b.Phase)
}

// Problem is why something is not ready. Its message leads with the root cause, and holds no secrets.
type Problem struct {
	// Reason is that of the condition Ready.
	Reason  string
	Message string
	// Final is set if trying again is of no use, so that the application is Stalled at once.
	Final bool `json:",omitempty"`
}

func (p *Problem) Error() string { return p.Message }

// The reasons that a runner may give.
const (
	InvalidSpec       = "InvalidSpec"
	InvalidManifest   = "InvalidManifest"
	SourceUnavailable = "SourceUnavailable"
	InitFailed        = "InitFailed"
	Waiting           = "Waiting"
	Withheld          = "Withheld"
	TargetFailed      = "TargetFailed"
	LedgerUnavailable = "LedgerUnavailable"
)

// Resource tells where one resource stands. The ledger stores it too.
type Resource struct {
	Name      string `json:"name"`
	Kind      string `json:"kind,omitempty"`
	State     string `json:"state"`
	Code      string `json:"code,omitempty"`
	Message   string `json:"message,omitempty"`
	BlockedBy string `json:"blockedBy,omitempty"`
	Location  string `json:"location,omitempty"`
}

// Describe renders a resource that is in trouble on one line.
func (r Resource) Describe() string {
	if r.State == Waiting {
		return r.Name + " (" + r.Location + "): " + r.Message
	}
	return r.Name + " (" + r.Location + "): " + r.Code + ": " + r.Message
}

// Health is how something fares in a boot that is ready. See the type of that name in package kernel.
type Health string

// The ways not to be healthy.
const (
	Unexamined Health = "Unexamined"
	Impaired   Health = "Impaired"
	Unready    Health = "Unready"
	Broken     Health = "Broken"
)

// Ailment is something that is wrong with a boot that is ready.
type Ailment struct {
	Health  Health
	Message string `json:",omitempty"`
}

// Refusal is the inverse of a process effect that refuses.
type Refusal struct {
	Resource, Location, Reason, Message string
}

// Port is a port that a manifest listens on.
type Port struct {
	Name string
	Port int32
	// Target is the runner's own port that stands for it.
	Target int32
	// Forwarded is set if it is held only to pass connections on to peers.
	Forwarded bool `json:",omitempty"`
}

// Artifacts are what a boot has made for the manager to store. They are large and change rarely, so
// they travel apart from reports, and before the report that follows from them.
type Artifacts struct {
	App, Boot string
	// Imports are the libraries that were fetched for the revision, packed.
	Imports []byte `json:",omitempty"`
	// Validators are the baked ones that the revision uses, by their keys.
	Validators map[string][]byte `json:",omitempty"`
	// Kept is what a new pod of a dedicated application mounts, to boot without the manager.
	Kept []byte `json:",omitempty"`
}
