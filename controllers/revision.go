package controllers

import (
	"path"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/resolve"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// newRevision resolves a spec. folder is nil unless it has a sourceRef.
func newRevision(spec *v1alpha1.TeloApplicationSpec, read resolve.Sources, folder *sourceFolder) (*revision.Revision, *runner.Problem) {
	var files map[string][]byte
	var trouble *runner.Problem
	if folder != nil {
		files, trouble = unpackFiles(folder, resolve.Placement(spec).Entry)
	} else {
		files, trouble = resolve.Files(spec, read)
	}
	if trouble != nil {
		return nil, trouble
	}
	contents, trouble := resolve.Contents(spec, read, files)
	if trouble != nil {
		return nil, trouble
	}
	packed, err := contents.Pack()
	if err != nil {
		return nil, final(v1alpha1.InvalidSpecReason, "%s", fault.Describe(err))
	}
	return packed, nil
}

// intentOf stands for a spec without its replicas.
func intentOf(spec v1alpha1.TeloApplicationSpec) string {
	if spec.Dedicated != nil {
		spec.Dedicated = &v1alpha1.Dedicated{PodSettings: spec.Dedicated.PodSettings}
	}
	return resolve.Digest(spec)
}

// unpackFiles returns only names and contents, so a revision does not depend on the artifact that brought them.
func unpackFiles(folder *sourceFolder, entry string) (map[string][]byte, *runner.Problem) {
	contents, err := revision.Unpack(folder.packed)
	if err == nil {
		_, err = revision.NewFiles(contents.Files)
	}
	if err != nil {
		return nil, final(v1alpha1.InvalidSpecReason, "the artifact %s of the %s is refused: %v", folder.artifact.Revision, folder.source, err)
	}
	if _, found := contents.Files[entry]; !found {
		return nil, final(v1alpha1.InvalidSpecReason, "the artifact %s of the %s has no %s: set spec.sourceRef.path to the folder that holds the manifest",
			folder.artifact.Revision, folder.source, path.Join(folder.path, entry))
	}
	return contents.Files, nil
}
