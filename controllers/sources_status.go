package controllers

import (
	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/revision"
)

// sourceStatus follows the revisions in a status. While an artifact is refused, it stays as it was.
func (r *resolver) sourceStatus(object *v1alpha1.TeloApplication, status *v1alpha1.TeloApplicationStatus) *v1alpha1.SourceStatus {
	old := object.Status.Source
	if object.Spec.SourceRef == nil {
		return nil
	}
	if r.revision == nil || r.folder == nil || r.revision.ID != status.Revision {
		return old
	}
	source := &v1alpha1.SourceStatus{Revision: r.folder.artifact.Revision, Digest: r.folder.artifact.Digest}
	if status.ReadyRevision == status.Revision {
		source.ReadyRevision = source.Revision
	} else if old != nil {
		source.ReadyRevision = old.ReadyRevision
	}
	return source
}

// importStatuses lists the libraries of the ready revision. While that cannot be read, the old list stands.
func importStatuses(old *v1alpha1.TeloApplicationStatus, readyID string, lastRead *revision.Settings) (statuses []v1alpha1.ImportStatus) {
	if lastRead == nil || lastRead.ID != readyID {
		if readyID != old.ReadyRevision {
			return nil
		}
		return old.Imports
	}
	for _, library := range lastRead.Libraries {
		statuses = append(statuses, v1alpha1.ImportStatus(library))
	}
	return statuses
}
