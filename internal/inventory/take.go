package inventory

import (
	"encoding/json"
	"path"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/text"
)

// Take returns the inventory of a ledger. The manager has the salt of one revision only, the desired
// one. The effects that others hold keep the digests that they have in the last inventory.
func Take(head *ledger.Head, desired string, salt Salt, last *Inventory) *Inventory {
	taken := &Inventory{Version: formatVersion, Unsettled: head.Unsettled}
	if job := head.Job; job != nil {
		taken.Job = &Job{Spec: job.Spec, Request: job.Request, Failed: job.Failure != ""}
	}
	digests := map[string]*Digest{}
	for _, entry := range last.Entries {
		digests[entry.ID] = entry.Digest
	}
	for _, record := range head.Effects {
		entry := Entry{
			ID: record.ID, State: record.State, Resource: text.Clip(record.Resource, text.MaxName), Description: text.Clip(record.Description, text.MaxName),
			Needs: record.Needs, Group: record.Group, Refusing: record.Refusal != "" && !record.Unfinished, Withheld: record.Failure != "", Object: objectOf(record),
		}
		switch subject, known := subjectOf(record), digests[record.ID]; {
		case subject == "":
		case record.Revision == desired:
			entry.Digest = &Digest{Revision: desired, Salt: salt.name(), Sum: salt.sum(record.ID, subject)}
		case known != nil && known.Revision == record.Revision:
			entry.Digest = known
		}
		taken.Entries = append(taken.Entries, entry)
	}
	return taken
}

// subjectOf returns what a record's digest is of, or "" if it gets none. An effect that reads another
// resource may hold a secret that the salt has nothing to do with.
func subjectOf(record effects.Record) string {
	switch {
	case !record.SelfContained || record.State != effects.Done:
		return ""
	case record.Steps != nil:
		return Inputs(record.Steps.Inputs)
	case record.Object.Kind == "Job":
		return record.Object.Digest
	}
	return ""
}

func objectOf(record effects.Record) *Object {
	recorded := record.Object
	if recorded == nil {
		return nil
	}
	object := &Object{
		APIVersion: recorded.APIVersion, Kind: recorded.Kind, NameIsGenerated: recorded.NameOrigin != "",
		Retain: record.Retain, Adopting: recorded.Previous != nil, Holds: recorded.Holds, Ended: endOf(recorded.Finished),
	}
	// The runner has taken the secrets out of the description.
	if record.Description == recorded.Kind+" "+path.Join(recorded.Namespace, recorded.Name) {
		object.Namespace, object.Name = recorded.Namespace, recorded.Name
	}
	return object
}

func endOf(finished json.RawMessage) string {
	var job batchv1.Job
	if finished == nil || json.Unmarshal(finished, &job) != nil {
		return ""
	}
	for _, condition := range job.Status.Conditions {
		if condition.Status == corev1.ConditionTrue && (condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobFailed) {
			return string(condition.Type)
		}
	}
	return ""
}
