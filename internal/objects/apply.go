package objects

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/owned"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// Conflict is the code for an object that exists and is not the application's.
const Conflict = "ERR_OBJECT_CONFLICT"

// absentVersion is the version of no object. An apply with it creates one, and conflicts if somebody
// has done so first.
const absentVersion = "1"

// Apply writes nothing if the object is as the ledger recorded it.
func (o *Object) Apply(ctx context.Context, declared effects.Record) (runner.Observation, error) {
	defer o.slot.release()
	live, err := o.ensure(ctx, declared)
	if err != nil {
		return runner.Observation{}, err
	}
	return o.observe(ctx, live)
}

// ensure makes the object as declared, and returns it. It leaves the slot taken.
func (o *Object) ensure(ctx context.Context, declared effects.Record) (live *unstructured.Unstructured, _ error) {
	if known, _ := o.ledger.Lookup(declared.ID); o.isChange(known) {
		if err := o.boot.Loops.admit(ctx, declared); err != nil {
			return nil, err
		}
	}
	end, err := o.ledger.Begin(ctx, declared.ID)
	if err != nil {
		return nil, err
	}
	defer end()
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
		if live, err = o.get(ctx); err != nil {
			return err
		}
		known, _ := o.ledger.Lookup(declared.ID)
		switch jobEnd := o.jobEnd(known, live); {
		case !o.drifted(declared, known, live):
		case jobEnd != nil:
			if err = o.recordEnd(ctx, declared, known, live, jobEnd); err == nil {
				live, err = o.get(ctx)
			}
		default:
			live, err = o.converge(ctx, declared, known, live)
		}
		return err
	})
	return live, err
}

// drifted needs no request: whoever changes or removes a field takes it out of those that we own.
func (o *Object) drifted(declared, known effects.Record, live *unstructured.Unstructured) bool {
	switch {
	case !o.isRecorded(declared, known):
		return true
	case known.Object.Finished != nil:
		return false
	}
	// What the first release has recorded is applied once more, for the marks that it lacks. So is a
	// generated value that was changed by hand, lest the ledger bring back a revoked password.
	return o.isDamaged(known.Object, live) || o.jobEnd(known, live) != nil || known.Object.Plural == "" ||
		!bytes.Equal(known.Object.Generated, o.generatedIn(live))
}

// isDamaged compares an object with what our last apply has left.
func (o *Object) isDamaged(record *effects.ObjectRecord, live *unstructured.Unstructured) bool {
	return live == nil || record.UID != string(live.GetUID()) || record.Fields != o.ownedFields(live) || o.countKept(live) < record.Kept
}

// isRecorded counts `retain` too, which must protect the object even if its revision never becomes ready.
func (o *Object) isRecorded(declared, record effects.Record) bool {
	return record.State == effects.Done && record.Object != nil && record.Object.Digest == o.digest && (record.Retain || !declared.Retain)
}

// isChange reports whether another declaration of the object has been applied before.
func (o *Object) isChange(known effects.Record) bool {
	return known.Object != nil && known.Object.Digest != "" && known.Object.Digest != o.digest
}

func (o *Object) converge(ctx context.Context, declared, known effects.Record, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	record, err := o.claim(ctx, declared, known, live)
	if err != nil || live != nil && live.GetDeletionTimestamp() != nil {
		return live, err
	}
	kept := o.keptValues(live, known)
	desired, err := o.render(kept)
	if err != nil {
		return nil, err
	}
	err = o.announce(ctx, live, func() error {
		if o.isRecorded(declared, known) {
			return o.ledger.Fence(ctx)
		}
		o.boot.Loops.NoteWrite(record.ID, record.Description)
		return o.ledger.Put(ctx, record)
	})
	if err != nil {
		return nil, err
	}
	// A write that was cancelled could still land, after an undo had found nothing.
	uncancelled := context.WithoutCancel(ctx)
	var (
		applied   *unstructured.Unstructured
		immutable string
	)
	if o.isOutdatedJob(known, live) {
		immutable = "the Job has ended, and its declaration has changed since"
		if err = o.tryCreating(ctx, desired); isTakenByItself(err) {
			err = nil
		}
	} else if applied, err = o.write(uncancelled, desired, live); err != nil && live != nil {
		immutable, err = o.immutableFields(ctx, desired, err)
	}
	switch {
	case err != nil:
	case immutable == "":
	case o.isJob() && o.isDeclaredJob(known, live):
		// This is its one run, although the first release may have read the declaration otherwise.
		applied, err = o.markJob(uncancelled, live)
	default:
		if err := o.mayReplace(record, immutable); err != nil {
			return nil, err
		}
		return o.recreate(ctx, record, kept, live)
	}
	if err != nil {
		return nil, o.explain(ctx, desired, err)
	}
	if o.isRecorded(declared, known) && o.isDamaged(known.Object, live) {
		drift, field := describeDrift(live, applied)
		o.fight.note(drift, field, time.Now())
		o.boot.Event(v1alpha1.RepairedReason, record, "was put back as declared: "+drift)
	}
	return applied, o.recordDone(ctx, record, applied)
}

// recordDone completes the record that claim has made.
func (o *Object) recordDone(ctx context.Context, record effects.Record, applied *unstructured.Unstructured) error {
	if o.isChange(record) {
		o.boot.Loops.count(record)
	}
	done := *record.Object
	isAttempt := o.boot.Purpose != runner.Resume && !o.isCommitted()
	done.Unproven = done.Unproven || isAttempt && done.Digest != o.digest
	done.Plural, done.UID, done.Digest = o.resource.Resource, string(applied.GetUID()), o.digest
	done.Fields, done.Kept, done.Carried, done.Finished = o.ownedFields(applied), o.countKept(applied), nil, nil
	done.Generated, done.Version = o.generatedIn(applied), ""
	if o.expires {
		done.Version = applied.GetResourceVersion()
	}
	record.State, record.Object = effects.Done, &done
	if o.isSmall(applied) {
		o.slot.release()
	}
	if o.isJob() {
		return o.putAtOnce(ctx, record)
	}
	return o.ledger.Put(ctx, record)
}

// claim returns the record to write before applying, if the object is the application's to write.
func (o *Object) claim(ctx context.Context, declared, known effects.Record, live *unstructured.Unstructured) (_ effects.Record, err error) {
	record, place := declared, *cmp.Or(known.Object, &effects.ObjectRecord{})
	place.APIVersion, place.Kind = o.kind.ToAPIVersionAndKind()
	place.Namespace, place.Name, place.NameOrigin = o.namespace, o.name, o.nameOrigin
	// Only a revision that becomes ready can take `retain` away.
	record.State, record.Retain, record.Object = effects.Pending, declared.Retain || known.Retain, &place
	switch {
	case live == nil:
		place.Previous = nil
		return record, nil
	case owns(o.app.String(), &place, live):
		if record.Inherited = known.Object == nil; place.Previous != nil {
			place.Previous, err = noteTouched(place.Previous, live)
		}
		return record, err
	}
	if err := o.checkAdoption(ctx, live); err != nil {
		return record, err
	}
	place.Previous, err = asFound(live)
	return record, err
}

func (o *Object) checkAdoption(ctx context.Context, live *unstructured.Unstructured) error {
	owner := live.GetAnnotations()[OwnerAnnotation]
	if name := live.GetLabels()[owned.Label]; name != "" {
		owner = live.GetNamespace() + "/" + name
	}
	switch taken, err := o.cluster.exists(ctx, owner); {
	case err != nil:
		return err
	case taken:
		return fault.New(Conflict, "%s belongs to the application %s", o.Description(), owner)
	case !o.adopt:
		return fault.New(Conflict, "%s exists and is not this application's; set `adopt: true` to take it over", o.Description())
	}
	return nil
}

// owns goes by the mark, or by the UID if somebody has removed the mark.
func owns(app string, record *effects.ObjectRecord, live *unstructured.Unstructured) bool {
	owner := live.GetAnnotations()[OwnerAnnotation]
	return owner == app || owner == "" && record.UID == string(live.GetUID())
}

// apply conflicts unless the object is still the one whose ownership was checked.
func apply(ctx context.Context, api dynamic.ResourceInterface, desired, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	desired.SetResourceVersion(absentVersion)
	if live != nil {
		desired.SetUID(live.GetUID())
		desired.SetResourceVersion(live.GetResourceVersion())
	}
	return api.Apply(ctx, desired.GetName(), desired, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}
