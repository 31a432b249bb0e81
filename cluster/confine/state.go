package confine

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	// HasFilesAnnotation is set on an application before its first write, so that a lost volume is
	// noticed. Its value names the folder for people; the manager never reads a path from it.
	HasFilesAnnotation = "telo.run/has-files"
	// StateMissing is the code of the refusal to boot without those files.
	StateMissing = "ERR_STATE_MISSING"

	// stateFormat is the version of the layout below it: <namespace UID>/<name>/files. An
	// application may remove its whole working folder, so the one above shows that nothing was lost.
	stateFormat = "v1"
	markTimeout = 30 * time.Second
)

// stateFolder holds the files that an application writes. It is made by the first write.
type stateFolder struct {
	path string

	mu sync.Mutex
	// mark is nil once the application has the annotation.
	mark func() error
}

// openState returns nil if the manager has no state folder.
func (c *Confiner) openState(ctx context.Context, app client.Object) (*stateFolder, error) {
	recorded, hasFiles := app.GetAnnotations()[HasFilesAnnotation]
	startEmpty := fmt.Sprintf("or start without them: kubectl annotate telo %s -n %s %s-", app.GetName(), app.GetNamespace(), HasFilesAnnotation)
	if c.options.StateDir == "" {
		if hasFiles {
			return nil, fault.New(StateMissing, "the application has files, but the manager has no --state-dir; give it the volume back, %s", startEmpty)
		}
		return nil, nil
	}
	// A namespace that is made again under the same name may be somebody else's.
	namespace := &corev1.Namespace{}
	if err := c.clients.Live.Get(ctx, client.ObjectKey{Name: app.GetNamespace()}, namespace); err != nil {
		return nil, fmt.Errorf("cannot find the application's state folder: %w", err)
	}
	relative := filepath.Join(stateFormat, string(namespace.UID), app.GetName())
	state := &stateFolder{path: filepath.Join(c.options.StateDir, relative, "files")}
	if !hasFiles {
		key, uid := client.ObjectKeyFromObject(app), app.GetUID()
		state.mark = func() error { return c.markHasFiles(key, uid, relative) }
	} else if _, err := os.Stat(filepath.Dir(state.path)); err != nil {
		return nil, fault.New(StateMissing, "the application's files, last seen in %s, are not in %s under the manager's --state-dir; restore them there, %s",
			recorded, relative, startEmpty)
	}
	return state, nil
}

func (c *Confiner) markHasFiles(key client.ObjectKey, uid types.UID, folder string) error {
	ctx, cancel := context.WithTimeout(context.Background(), markTimeout)
	defer cancel()
	patch, err := json.Marshal(metav1.PartialObjectMetadata{
		ObjectMeta: metav1.ObjectMeta{UID: uid, Annotations: map[string]string{HasFilesAnnotation: folder}},
	})
	if err != nil {
		return err
	}
	app := &v1alpha1.TeloApplication{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	return c.clients.Cached.Patch(ctx, app, client.RawPatch(types.MergePatchType, patch))
}

// prepare makes the folder before the mark, so that a crash between the two leaves nothing to miss.
func (s *stateFolder) prepare() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := os.MkdirAll(s.path, 0o700); err != nil || s.mark == nil {
		return err
	}
	if err := s.mark(); err != nil {
		return fmt.Errorf("cannot record that the application has files: %w", err)
	}
	s.mark = nil
	return nil
}
