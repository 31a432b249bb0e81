package durablelocal

import (
	"cmp"
	"context"
	"crypto/rand"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/telo-operator/telo-operator/internal/modules/durable"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/replay"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type workflowConfig struct {
	Journal        *kernel.Ref
	RunID          kernel.Template `telo:"runId"`
	OnConflict     string
	Inputs         kernel.Template
	Steps          kernel.Steps
	RetainFinished *time.Duration
	CompactAfter   int
	Lease          time.Duration
}

type workflow struct {
	workflowConfig
	r *kernel.Resource
	// name files its runs in the journal.
	name    string
	journal Journal
	crew    *crew
	// resumer is the one that serves it in this process, or nil.
	resumer atomic.Pointer[resumer]
}

func newWorkflow(_ context.Context, r *kernel.Resource, config workflowConfig) (kernel.Instance, error) {
	config.Lease = cmp.Or(config.Lease, 30*time.Second)
	config.RetainFinished = cmp.Or(config.RetainFinished, new(30*24*time.Hour))
	journal, err := kernel.As[Journal](config.Journal)
	return &workflow{workflowConfig: config, r: r, name: r.Identity(), journal: journal, crew: newCrew(r)}, err
}

func (w *workflow) Init(ctx context.Context) error {
	declaredIn(w.r).Store(w.name, true)
	if err := w.r.WatchBacklog(ctx, w.measure); err != nil {
		return err
	}
	// A step whose target has been torn down would fail, and its run with it.
	return w.r.StopFirst(ctx, "runs", w.crew.stop)
}

// workflowNames holds the names of an application's workflows.
type workflowNames struct{ sync.Map }

func declaredIn(r *kernel.Resource) *workflowNames {
	return kernel.Shared(r, func() *workflowNames { return new(workflowNames) })
}

func (w *workflow) measure(ctx context.Context) (kernel.Backlog, error) {
	all, err := w.journal.Stats(ctx)
	if err != nil {
		return kernel.Backlog{}, err
	}
	stats := all[w.name]
	if stats.Stuck > 0 {
		w.r.SetHealth(kernel.Impaired, "the run '"+stats.StuckRun+"' is stuck: "+stats.StuckCause)
	} else {
		w.r.SetHealth("", "")
	}
	return kernel.Backlog{
		Kind: kernel.WorkflowRuns, Pending: stats.Due, Waiting: stats.Waiting, Running: stats.Running, Stuck: stats.Stuck, OldestPending: stats.OldestDue,
	}, nil
}

func (w *workflow) Invoke(ctx context.Context, inputs *value.Map) (any, error) {
	id, err := newID(ctx, w.r, w.RunID, w.r.Scope().With("inputs", inputs))
	if err != nil {
		return nil, err
	}
	admission, err := w.admission(ctx, id, inputs)
	if err != nil {
		return nil, err
	}
	// Without a place the run is stored all the same, if a resumer is there to find it.
	place, err := w.crew.reserve(ctx)
	if err != nil && w.resumer.Load() == nil && !w.crew.isStopping() {
		return nil, err
	}
	defer place.leaveUnused()
	uncommitted, asked := w.journal.InTransaction(ctx), time.Now()
	if place != nil && !uncommitted {
		admission.Token, admission.Lease = rand.Text(), w.Lease
	}
	run, admitted, err := w.journal.Admit(ctx, admission)
	switch {
	case err != nil:
		return nil, unavailable(ctx, err)
	case !admitted:
		return w.attach(ctx, run, place)
	case admission.Token != "":
		place.start(func(ctx context.Context) { w.newTry(run, admission.Token, asked).work(ctx, true) })
	case place != nil && w.resumer.Load() == nil:
		place.start(func(ctx context.Context) { w.startOnCommit(ctx, id) })
	}
	return started(id), nil
}

func started(id string) *value.Map {
	return value.MapOf("runId", id, "started", true, "status", string(Running))
}

// newID evaluates the id of a new run. One that a step starts gets the same id in each try of that step.
func newID(ctx context.Context, r *kernel.Resource, field kernel.Template, scope *expr.Scope) (string, error) {
	if field.IsSet() {
		written, err := field.Eval(ctx, scope)
		if err != nil {
			return "", err
		}
		return runID(written)
	}
	if at := kernel.EnterBody(ctx); at.Recorded() {
		return r.Name() + ":" + at.StepID(), nil
	}
	return r.Name() + ":" + uuid.NewString(), nil
}

func (w *workflow) admission(ctx context.Context, id string, inputs *value.Map) (Admission, error) {
	forwarded, err := w.Inputs.Inputs(ctx, w.r.Scope().With("inputs", inputs))
	if err != nil {
		return Admission{}, err
	}
	encoded, err := replay.Encode(value.MapOf("value", forwarded))
	return Admission{ID: id, Workflow: w.name, Inputs: encoded}, err
}

// attach answers for a run that had the id already, and takes it up if it is due.
func (w *workflow) attach(ctx context.Context, run Run, place *place) (any, error) {
	answer := value.MapOf("runId", run.ID, "attached", true, "status", string(run.Status))
	taken := value.MapOf("run", run.ID, "status", string(run.Status))
	switch {
	case run.Workflow != w.name:
		return nil, fault.Throw(runExists, "the id '%s' is taken by a run of the workflow '%s'", run.ID, run.Workflow).WithData(taken)
	case w.OnConflict == "reject":
		return nil, fault.Throw(runExists, "the run '%s' exists, and is %s", run.ID, run.Status).WithData(taken)
	case run.Status == Completed:
		outcome, err := replay.Decode(ctx, run.Outcome)
		return answer.With("result", outcome.At("result")), err
	case run.Status == Failed:
		outcome, err := replay.Decode(ctx, run.Outcome)
		failure := outcome.Map("error")
		return nil, cmp.Or[error](err, fault.Throw(failure.Text("code"), "%s", failure.Text("message")).WithData(value.MapOf("run", run.ID)))
	case run.Status == Cancelled, place == nil, w.journal.InTransaction(ctx):
		return answer, nil
	}
	t, err := w.claimOne(ctx, run.ID)
	if t == nil {
		return answer, unavailable(ctx, err)
	}
	place.start(func(ctx context.Context) { t.work(ctx, false) })
	return started(run.ID), nil
}

const runExists = "ERR_DURABLE_RUN_EXISTS"

// claimOne returns nil unless the run was due.
func (w *workflow) claimOne(ctx context.Context, id string) (*try, error) {
	request, asked := ClaimRequest{Workflow: w.name, ID: id, Limit: 1, Token: rand.Text(), Lease: w.Lease}, time.Now()
	runs, err := w.journal.Claim(ctx, request)
	if len(runs) == 0 {
		return nil, err
	}
	return w.newTry(runs[0], request.Token, asked), nil
}

// startOnCommit waits a few seconds for the transaction that stored a run. It stands in for a resumer.
func (w *workflow) startOnCommit(ctx context.Context, id string) {
	for pause := 4 * time.Millisecond; pause < 2*time.Second && !w.crew.isStopping() && w.r.Host().Clock.Sleep(ctx, pause) == nil; pause *= 2 {
		if run, err := w.journal.Find(ctx, id); err != nil || run.Status == Unknown {
			continue
		}
		if t, _ := w.claimOne(ctx, id); t != nil {
			t.work(ctx, false)
		}
		return
	}
}

type scheduleConfig struct {
	Workflow          *kernel.Ref
	RunID             kernel.Template `telo:"runId"`
	After, At, Inputs kernel.Template
}

func newSchedule(_ context.Context, r *kernel.Resource, config scheduleConfig) (kernel.Instance, error) {
	w, err := kernel.As[*workflow](config.Workflow)
	due := durable.Moment{After: config.After, At: config.At, Invalid: "ERR_DURABLE_SCHEDULE_INVALID"}
	return kernel.Func[*value.Map](func(ctx context.Context, inputs *value.Map) (any, error) {
		scope := r.Scope().With("inputs", inputs)
		id, err := newID(ctx, r, config.RunID, scope)
		if err != nil {
			return nil, err
		}
		if inputs, err = config.Inputs.Inputs(ctx, scope); err != nil {
			return nil, err
		}
		admission, err := w.admission(ctx, id, inputs)
		if err != nil {
			return nil, err
		}
		if admission.DueAt, err = due.Eval(ctx, r, scope); err != nil {
			return nil, err
		}
		run, admitted, err := w.journal.Admit(ctx, admission)
		if !admitted {
			return value.MapOf("runId", id, "scheduled", false, "status", string(run.Status)), unavailable(ctx, err)
		}
		w.resumer.Load().remind(admission.DueAt)
		return value.MapOf("runId", id, "scheduled", true, "dueAt", admission.DueAt.UnixMilli()), nil
	}), err
}
