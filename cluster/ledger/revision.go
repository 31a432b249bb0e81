package ledger

import (
	"encoding/json"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/archive"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	// maxStored leaves room for the rest of a Secret, which may have 1 MiB.
	maxStored    = 900 << 10
	settingsFile = "revision.json"
)

// Revision is all that booting one version of an application takes. It is stored as a tar.gz
// archive, and is not changed once it is shared.
type Revision struct {
	ID string `json:"id"`
	// Spec stands for the spec and the files, without the values that the environment refers to.
	Spec string `json:"spec"`
	// Entry is the manifest's path among the files.
	Entry          string `json:"entry"`
	ServiceAccount string `json:"serviceAccount"`
	// Sensitive names the variables that come from Secrets.
	Sensitive []string `json:"sensitive,omitempty"`
	// Pods is nil for a shared revision.
	Pods *v1alpha1.PodSettings `json:"pods,omitempty"`

	// Files go by path, and Imports, which are known once the manifests are compiled, by URL.
	Files   map[string][]byte `json:"-"`
	Imports map[string][]byte `json:"-"`
	Env     map[string][]byte `json:"-"`
}

// folders returns the parts of the revision by their folders in the archive.
func (r *Revision) folders() archive.Folders {
	return archive.Folders{"files": r.Files, "imports": r.Imports, "env": r.Env}
}

// CheckSize fails if the revision is too large to be stored.
func (r *Revision) CheckSize() error {
	const overhead = 64
	size := 0
	for _, folder := range r.folders() {
		for name, data := range folder {
			size += overhead + len(name) + len(data)
		}
	}
	if size < maxStored/2 {
		return nil
	}
	_, err := r.encode()
	return err
}

func (r *Revision) encode() ([]byte, error) {
	settings, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	folders := r.folders()
	folders[""] = map[string][]byte{settingsFile: settings}
	packed, err := folders.Pack()
	if err == nil && len(packed) > maxStored {
		return nil, fault.Limit("an application's files, imports and environment must compress to under %d KiB; these take %d KiB",
			maxStored>>10, len(packed)>>10)
	}
	return packed, err
}

func decodeRevision(packed []byte) (*Revision, error) {
	folders, err := archive.Unpack(packed)
	if err != nil {
		return nil, err
	}
	r := &Revision{Files: folders["files"], Imports: folders["imports"], Env: folders["env"]}
	if err := json.Unmarshal(folders[""][settingsFile], r); err != nil {
		return nil, err
	}
	return r, nil
}
