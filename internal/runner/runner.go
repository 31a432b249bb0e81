// Package runner is the contract between the manager, which decides, and a runner, which runs.
//
// A runner is a process that hosts the kernels of one namespace's applications. It has no access to
// the API server. The manager dials it, gives it the commands of [Runner], and gets a [Report] of each
// application back. What a kernel needs of the cluster, such as its ledger, the runner asks for on the
// same connection: see [Method].
//
// Everything here is plain data, and this package links no kernel. The runner itself is in package host.
package runner

import (
	"context"
	"time"

	"github.com/telo-operator/telo-operator/effects"
)

// Runner is what the manager can have a runner do. Applications go by their names, since a runner
// serves one namespace. No method but Undo blocks or fails: what comes of a command shows in the
// application's next report.
type Runner interface {
	// Boot compiles a revision, initializes it and runs its targets.
	Boot(app string, boot Boot)
	// Retry has a boot that is paused try again. What it has initialized stays.
	Retry(app, boot string)
	// Promote sends new connections to a boot that is ready, and stops the one that served.
	Promote(app string, promotion Promotion)
	// Stop unwinds a boot. A later call may be more insistent.
	Stop(app, boot string, how StopMode)
	// Assign says what this replica does for an application, whichever revision runs.
	Assign(app string, assignment Assignment)
	// Forget stops all that is left of an application, and gives up its ports.
	Forget(app string)
	// Undo runs the `undo` of a recorded action, and returns its refusal.
	Undo(ctx context.Context, app string, undo Undo) error
}

// Purpose is why a revision is booted.
type Purpose string

const (
	// Update is the attempt at a new revision. It may write the ledger, and runs a job's targets.
	Update Purpose = "Update"
	// Rollback is the attempt to apply the ready revision again, over what a failed one has changed.
	Rollback Purpose = "Rollback"
	// Resume brings up the ready revision from its records, and writes nothing. Such a boot needs no
	// manager: it retries by itself, and serves as soon as it is ready.
	Resume Purpose = "Resume"
)

// Boot is the order to boot a revision.
type Boot struct {
	ID       string
	Revision string
	Purpose  Purpose
	// Basis stands for the state of the ledger that the boot starts from. The runner only hands it
	// back, so that any manager can tell whether the boot is up to date.
	Basis string
	// Archive is the packed revision.
	Archive []byte
	// Records are the durable effects, for a boot that resumes.
	Records []effects.Record `json:",omitempty"`
	// Finished is the result that stands for a job's targets, which then do not run.
	Finished *JobResult `json:",omitempty"`
	// Alone keeps other boots waiting for a while, so that it shows whether this one kills the runner.
	Alone bool `json:",omitempty"`
}

// JobResult is how a job's targets ended.
type JobResult struct {
	// Failure is empty if they completed.
	Failure   string     `json:",omitempty"`
	Resources []Resource `json:",omitempty"`
	Warnings  []string   `json:",omitempty"`
}

// Promotion makes an attempt the serving boot, once the ledger has recorded that.
type Promotion struct {
	Boot string
	// Basis replaces the boot's.
	Basis string
}

// StopMode is how much a stop insists. The zero value is that of a boot that runs.
type StopMode int

const (
	// Drain lets an action in flight end first, so that no `undo` can overtake it.
	Drain StopMode = iota + 1
	// Interrupt cancels that action too.
	Interrupt
	// Abandon also gives up the inverses of process effects that refuse.
	Abandon
)

// Assignment is one replica's part in an application.
type Assignment struct {
	// Peers are the addresses of other replicas that serve the application at Ports. While this one
	// does not, it passes connections on to them.
	Peers []string `json:",omitempty"`
	Ports []Port   `json:",omitempty"`
	Cron  CronDuty `json:",omitzero"`
	Files Files    `json:",omitzero"`
}

// CronDuty is the span of time whose cron ticks a replica fires. Ticks belong to it by the time at
// which they are due, so a handover repeats none and loses none, however the clocks differ.
type CronDuty struct {
	// From is zero for a replica that has no duty, and Until for one that keeps it.
	From, Until time.Time
}

// Files is what the manager knows of the files that an application has written.
type Files struct {
	// Location is where they were last seen, and empty if there are none. Without them the
	// application does not boot.
	Location string `json:",omitempty"`
	// Import is set while the manager's own volume has a folder that is to be copied here.
	Import bool `json:",omitempty"`
}

// Undo is the order to undo a recorded action.
type Undo struct {
	// ID names the work in the ledger's permit, and stands for a boot in requests.
	ID     string
	Record effects.Record
	// Archive is the revision that holds the record.
	Archive []byte
	// Env goes over the revision's environment, since tokens rotate. Sensitive names its secrets.
	Env       map[string][]byte `json:",omitempty"`
	Sensitive []string          `json:",omitempty"`
	// Records are the application's other effects, which the steps may read.
	Records []effects.Record `json:",omitempty"`
	Files   Files            `json:",omitzero"`
	Timeout time.Duration
}
