package objects

import (
	"cmp"
	"context"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// A Job runs once for each declaration. Its end goes into its record, and from then on the record stands
// for it: it is not repaired, and not made again when it is deleted, as by its own time to live.

// declarationAnnotation holds the digest that a Job was made from, which a crash may keep out of the ledger.
const declarationAnnotation = "telo.run/declaration"

func (o *Object) isJob() bool { return o.kind.Group == batchv1.GroupName && o.kind.Kind == "Job" }

// endOf returns the condition that a Job has ended with, or nil.
func endOf(job *unstructured.Unstructured) map[string]any {
	if job == nil {
		return nil
	}
	conditions, _ := valueAt(job.Object, []string{"status", "conditions"}).([]any)
	for _, item := range conditions {
		condition, _ := item.(map[string]any)
		if kind := condition["type"]; condition["status"] == "True" && (kind == string(batchv1.JobComplete) || kind == string(batchv1.JobFailed)) {
			return condition
		}
	}
	return nil
}

// judgeJob stands in for kstatus, which takes a Job that has started for ready.
func judgeJob(job *unstructured.Unstructured, seen *runner.Observation) {
	switch end := endOf(job); {
	case end == nil:
		seen.Progress = "it has not completed"
	case end["type"] == string(batchv1.JobFailed):
		seen.Progress, seen.Failed, seen.Final = fmt.Sprintf("%v: %v", cmp.Or[any](end["reason"], "Failed"), cmp.Or[any](end["message"], "see its pods")), true, true
	}
	seen.Leaving = seen.Leaving && endOf(job) == nil
}

// isDeclaredJob reports whether the Job that exists, or did, was made from this declaration.
func (o *Object) isDeclaredJob(known effects.Record, live *unstructured.Unstructured) bool {
	recorded := cmp.Or(known.Object, &effects.ObjectRecord{})
	if live != nil && recorded.UID != string(live.GetUID()) && live.GetAnnotations()[declarationAnnotation] == o.digest {
		return true
	}
	// The first release's digest counted nulls and generated values.
	return recorded.Digest == o.digest || recorded.Plural == "" && recorded.UID != "" && known.Revision == o.boot.Revision
}

// isOutdatedJob is for one that has ended, and whose declaration has changed since.
func (o *Object) isOutdatedJob(known effects.Record, live *unstructured.Unstructured) bool {
	return o.isJob() && endOf(live) != nil && live.GetAnnotations()[declarationAnnotation] != "" && !o.isDeclaredJob(known, live)
}

// recordedEnd returns the end of the declared Job if the ledger has it, or nil.
func (o *Object) recordedEnd(known effects.Record) []byte {
	if known.Object == nil || known.Object.Digest != o.digest {
		return nil
	}
	return known.Object.Finished
}

// jobEnd returns what is to be recorded of a Job that must not run (again), or nil.
func (o *Object) jobEnd(known effects.Record, live *unstructured.Unstructured) []byte {
	if !o.isJob() {
		return nil
	}
	if end := o.recordedEnd(known); end != nil {
		return end
	}
	recorded := cmp.Or(known.Object, &effects.ObjectRecord{})
	if live != nil && !owns(o.app.String(), recorded, live) {
		return nil
	}
	isDeclared, last := o.isDeclaredJob(known, live), live
	if gone := o.lastOfJob.Load(); live == nil && gone != nil && string(gone.GetUID()) == recorded.UID {
		last = gone
	}
	switch {
	case isDeclared && endOf(last) != nil:
		return endRecord(last)
	case o.boot.Purpose == runner.Rollback && !o.isCommitted() && (!isDeclared || live == nil):
		return o.assumedEnd(recorded, batchv1.JobComplete, "RolledBack", "a rollback runs no Job again")
	case !isDeclared || last != nil || !o.expires:
		return nil
	case recorded.Plural == "" || !recorded.Unproven:
		return o.assumedEnd(recorded, batchv1.JobComplete, "Expired", "its time to live has run out")
	}
	return o.assumedEnd(recorded, batchv1.JobFailed, "Expired", "it was deleted before its result could be read")
}

func (o *Object) isCommitted() bool { return o.ledger.Head().Committed == o.boot.ID }

// endRecord keeps what readers may want of a Job and its declaration does not have.
func endRecord(job *unstructured.Unstructured) []byte {
	kept := &unstructured.Unstructured{Object: map[string]any{"status": job.Object["status"]}}
	kept.SetUID(job.GetUID())
	kept.SetGeneration(job.GetGeneration())
	kept.SetCreationTimestamp(job.GetCreationTimestamp())
	return encode(kept.Object)
}

func (o *Object) assumedEnd(recorded *effects.ObjectRecord, end batchv1.JobConditionType, reason, message string) []byte {
	status := map[string]any{"conditions": []any{map[string]any{"type": end, "status": "True", "reason": reason, "message": message}}}
	if end == batchv1.JobComplete {
		status["succeeded"] = 1
	}
	job := &unstructured.Unstructured{Object: map[string]any{"status": status}}
	job.SetUID(types.UID(recorded.UID))
	return endRecord(job)
}

// recordEnd leaves the Job as it is, unless that is one which a revision that is rolled back has left running.
func (o *Object) recordEnd(ctx context.Context, declared, known effects.Record, live *unstructured.Unstructured, end []byte) error {
	if live != nil && known.Object != nil && !owns(o.app.String(), known.Object, live) {
		live = nil
	}
	record, err := o.claim(ctx, declared, known, live)
	if err != nil {
		return err
	}
	isDeclared := o.isDeclaredJob(known, live)
	mustStop := live != nil && !isDeclared && endOf(live) == nil && !record.Retain
	mustMark := live != nil && isDeclared && live.GetAnnotations()[declarationAnnotation] == ""
	if mustStop || mustMark || known.State != effects.Done {
		if err := o.announce(ctx, live, func() error { return o.ledger.Put(ctx, record) }); err != nil {
			return err
		}
	}
	if mustStop {
		err = o.discard(ctx, live)
	} else if mustMark {
		_, err = o.markJob(ctx, live)
	}
	if err != nil {
		return err
	}
	done := *record.Object
	done.Plural, done.Digest, done.Finished, done.Carried = o.resource.Resource, o.digest, end, nil
	if live != nil {
		done.UID = string(live.GetUID())
	}
	record.State, record.Object = effects.Done, &done
	return o.putAtOnce(ctx, record)
}

func (o *Object) markJob(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return o.patchMetadata(ctx, live, metav1.ObjectMeta{Annotations: o.annotations(), Labels: map[string]string{ApplicationLabel: o.app.Name}})
}

// putAtOnce is for a result that repeating the step would not bring back.
func (o *Object) putAtOnce(ctx context.Context, record effects.Record) error {
	if err := o.ledger.Put(ctx, record); err != nil {
		return err
	}
	return o.ledger.Flush(ctx)
}

// endedJob returns the Job as readers see it once its end is recorded: the live one for as long as that is there.
func (o *Object) endedJob(end []byte, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	recorded := &unstructured.Unstructured{}
	if err := utiljson.Unmarshal(end, &recorded.Object); err != nil {
		return nil, err
	}
	if endOf(live) != nil && live.GetUID() == recorded.GetUID() && live.GetAnnotations()[declarationAnnotation] == o.digest {
		return live, nil
	}
	job, err := o.render(o.remembered)
	if err != nil {
		return nil, err
	}
	job.Object["status"] = recorded.Object["status"]
	job.SetUID(recorded.GetUID())
	job.SetGeneration(recorded.GetGeneration())
	job.SetCreationTimestamp(recorded.GetCreationTimestamp())
	return job, nil
}

// watchJob is for a Job that may be deleted as soon as it has ended. Only the event of that has its result.
func (o *Object) watchJob(ctx context.Context) (*subscription, error) {
	watcher, err := o.api.Watch(ctx, o.since(""))
	if err != nil {
		return nil, err
	}
	s := &subscription{versions: make(chan string, 1), stop: watcher.Stop}
	go func() {
		defer close(s.versions)
		for event := range watcher.ResultChan() {
			job, isObject := event.Object.(*unstructured.Unstructured)
			if !isObject {
				return
			}
			if event.Type == watch.Deleted || endOf(job) != nil {
				o.lastOfJob.Store(job)
			}
			s.offer(job.GetResourceVersion())
		}
	}()
	return s, nil
}

// recallJob asks the server how a Job was when it was deleted, if no watch has seen that. The server
// remembers for some minutes.
func (o *Object) recallJob(ctx context.Context) {
	known, _ := o.ledger.Lookup(o.ID())
	recorded := cmp.Or(known.Object, &effects.ObjectRecord{})
	isRecorded := func(job *unstructured.Unstructured) bool { return job != nil && string(job.GetUID()) == recorded.UID }
	if recorded.Version == "" || recorded.Digest != o.digest || recorded.Finished != nil || isRecorded(o.lastOfJob.Load()) {
		return
	}
	watcher, err := o.api.Watch(ctx, o.since(recorded.Version))
	if err != nil {
		return
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		job, isObject := event.Object.(*unstructured.Unstructured)
		if !isObject {
			return
		}
		if event.Type == watch.Deleted && isRecorded(job) {
			o.lastOfJob.Store(job)
			return
		}
	}
}

// since watches this one object, from a version or with "" from now.
func (o *Object) since(version string) metav1.ListOptions {
	return metav1.ListOptions{ResourceVersion: version, FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, o.name).String()}
}
