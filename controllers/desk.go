package controllers

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/internal/statedir"
	"github.com/telo-operator/telo-operator/internal/text"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// visit is a request of a boot that the manager has placed where the request comes from. All that it
// can reach is its own application's.
type visit struct {
	*application
	boot *boot
}

// desk returns the answers to all that runners may ask.
func (r *Reconciler) desk() fleet.Desk {
	desk := fleet.Desk{}
	handle(r, desk, runner.AwaitEffect, visit.awaitEffect)
	handle(r, desk, runner.PutRecord, visit.putRecord)
	handle(r, desk, runner.UndoEffect, visit.undoEffect)
	handle(r, desk, runner.BeginJob, visit.beginJob)
	handle(r, desk, runner.FinishJob, visit.finishJob)
	handle(r, desk, runner.ResolveObject, visit.resolveObject)
	handle(r, desk, runner.ReadObject, visit.readObject)
	handle(r, desk, runner.ApplyObject, visit.applyObject)
	handle(r, desk, runner.LoadValidators, visit.loadValidators)
	handle(r, desk, runner.PullCredential, visit.pullCredential)
	handle(r, desk, runner.ChoosePort, visit.choosePort)
	handle(r, desk, runner.ListFiles, visit.listFiles)
	handle(r, desk, runner.ReadFile, visit.readFile)
	stream(r, desk, runner.FollowObject, visit.followObject)
	stream(r, desk, runner.ReadLookup, visit.readLookup)
	stream(r, desk, runner.FollowLookup, visit.followLookup)
	return desk
}

func stream[A, R any](r *Reconciler, desk fleet.Desk, method runner.Method[A, R], serve func(visit, context.Context, A, func(R)) error) {
	fleet.Stream(desk, method, func(ctx context.Context, from fleet.Caller, argument A, answer func(R)) error {
		v, err := r.receive(ctx, from, false)
		if err != nil {
			return err
		}
		return serve(v, ctx, argument, answer)
	})
}

func handle[A, R any](r *Reconciler, desk fleet.Desk, method runner.Method[A, R], answer func(visit, context.Context, A) (R, error)) {
	fleet.Handle(desk, method, func(ctx context.Context, from fleet.Caller, argument A) (result R, _ error) {
		v, err := r.receive(ctx, from, string(method) == string(runner.ChoosePort))
		if err != nil {
			return result, err
		}
		return answer(v, ctx, argument)
	})
}

func (r *Reconciler) receive(ctx context.Context, from fleet.Caller, anyBoot bool) (visit, error) {
	object := &v1alpha1.TeloApplication{}
	if err := r.clients.Cached.Get(ctx, from.App, object, client.UnsafeDisableDeepCopy); err != nil || isReleased(object) {
		return visit{}, fleet.Refusal("the namespace %s has no application %s", from.App.Namespace, from.App.Name)
	}
	a := r.application(object)
	b, err := a.boots.await(ctx, from, anyBoot, a.wake)
	return visit{a, b}, err
}

func (v visit) journal() (*ledger.Journal, error) {
	of, err := v.boot.complete(v.application)
	if err != nil {
		return nil, err
	}
	return v.ledger.Journal(v.boot.id, v.boot.purpose == runner.Update || v.boot.purpose == runner.Rollback, of), nil
}

func (v visit) permit(work, effect string) (ledger.Permit, error) {
	if !fleet.IsID(work) {
		return ledger.Permit{}, fleet.Refusal("the id of the work is not valid")
	}
	on := v.boot.replica
	return ledger.Permit{Work: work, Effect: effect, Worker: plan.WorkerOf(on.Runner, on.ID), Instance: on.Instance}, nil
}

// finishing keeps one replica from ending the work of another, and tells a runner that trying again is of no use.
func (v visit) finishing(work string, finish func(*ledger.Journal) error) error {
	for _, permit := range v.ledger.Head().Permits {
		if permit.Work == work && permit.Instance != v.boot.replica.Instance {
			return fleet.Refusal("that work is another replica's")
		}
	}
	journal, err := v.journal()
	if err == nil {
		err = finish(journal)
	}
	v.wake()
	if errors.Is(err, ledger.ErrNoPermit) {
		return fleet.Refusal("%v", err)
	}
	return err
}

func (v visit) awaitEffect(ctx context.Context, id string) (*effects.Record, error) {
	journal, err := v.journal()
	if err != nil {
		return nil, err
	}
	return journal.AwaitAction(ctx, id)
}

func (v visit) putRecord(ctx context.Context, put runner.Put) (effects.Record, error) {
	record, err := fleet.Declaration(put.Record)
	if err != nil || put.Record.Steps == nil {
		return record, fleet.Refusal("the record is not that of an action")
	}
	record.State, record.Steps, record.Retain = put.Record.State, put.Record.Steps, false
	switch {
	case record.State == effects.Pending:
		err = v.beginAction(ctx, put.Work, record)
	case record.State == effects.Done && record.Steps.Outputs != nil, record.State == effects.Undoing && put.Record.Failure != "":
		if record.State == effects.Undoing {
			record.Failure = text.Printable(put.Record.Failure, text.MaxMessage)
		}
		err = v.finishing(put.Work, func(j *ledger.Journal) error { return j.FinishAction(ctx, put.Work, record) })
	default:
		err = fleet.Refusal("the record is not valid")
	}
	stored, _ := v.ledger.Head().Effect(record.ID)
	return stored, err
}

func (v visit) beginAction(ctx context.Context, work string, declared effects.Record) error {
	permit, err := v.permit(work, declared.ID)
	if err != nil {
		return err
	}
	journal, err := v.journal()
	if err != nil {
		return err
	}
	defer v.wake()
	if err := journal.BeginAction(ctx, permit, declared); err != nil {
		return err
	}
	v.loops.NoteWrite(declared.ID, declared.Description)
	return nil
}

func (v visit) undoEffect(ctx context.Context, id string) (runner.Nothing, error) {
	journal, err := v.journal()
	if err != nil || v.boot.purpose == "" {
		return runner.Nothing{}, cmp.Or(err, effects.ErrReadOnly)
	}
	defer v.wake()
	files := runner.Files{Location: v.latest.Load().Annotations[v1alpha1.HasFilesAnnotation]}
	round := round{application: v.application, objects: v.r.objects.Round(v.key), replica: &v.boot.replica, files: files}
	return runner.Nothing{}, journal.Undo(ctx, id, round.undo)
}

func (v visit) beginJob(ctx context.Context, work string) (runner.Nothing, error) {
	permit, err := v.permit(work, "")
	if err != nil {
		return runner.Nothing{}, err
	}
	journal, err := v.journal()
	if err != nil {
		return runner.Nothing{}, err
	}
	permit.Request = v.latest.Load().Annotations[v1alpha1.RequestedAtAnnotation]
	return runner.Nothing{}, journal.BeginJob(ctx, permit)
}

func (v visit) finishJob(ctx context.Context, finish runner.Finish) (runner.Nothing, error) {
	result, err := fleet.JobResult(finish.Result)
	if err != nil {
		return runner.Nothing{}, err
	}
	return runner.Nothing{}, v.finishing(finish.Work, func(j *ledger.Journal) error { return j.FinishJob(ctx, finish.Work, result) })
}

func (v visit) loadValidators(ctx context.Context, _ runner.Nothing) (map[string][]byte, error) {
	stored, err := v.r.validators.Load(ctx, v.latest.Load())
	if err != nil && ctx.Err() == nil {
		v.log.Error(err, "Cannot read the validator cache")
	}
	return stored, nil
}

func (v visit) choosePort(_ context.Context, wanted runner.PortWanted) (int32, error) {
	return v.r.placement.ports.Choose(v.key, wanted)
}

func (v visit) folder(ctx context.Context) (statedir.Folder, error) {
	namespace, err := namespaceOf(ctx, v.r.clients.Cached, v.key.Namespace)
	if err != nil {
		return "", err
	}
	folder, exists := v.r.placement.stateDir.Uncopied(namespace.UID, v.key.Name)
	if !exists || strings.HasPrefix(v.latest.Load().Annotations[v1alpha1.HasFilesAnnotation], runner.ClaimPrefix) {
		return "", fleet.Refusal("it has no files of the application's to copy")
	}
	return folder, nil
}

func (v visit) listFiles(ctx context.Context, _ runner.Nothing) ([]runner.FileInfo, error) {
	// More would not fit in an answer.
	const maxFiles = 40_000
	folder, err := v.folder(ctx)
	if err != nil {
		return nil, err
	}
	files, err := folder.List()
	if len(files) > maxFiles {
		return nil, fault.Limit("the manager copies a folder of %d files at most; copy this one to the claim by hand", maxFiles)
	}
	return files, err
}

func (v visit) readFile(ctx context.Context, part runner.FilePart) ([]byte, error) {
	folder, err := v.folder(ctx)
	if err != nil {
		return nil, err
	}
	return folder.Read(part)
}
