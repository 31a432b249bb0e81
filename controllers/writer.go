package controllers

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/recorder"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/text"
)

// writer makes the passes' writes to one TeloApplication.
type writer struct {
	client   client.Client
	recorder recorder.EventRecorder
	log      logr.Logger
	key      types.NamespacedName
	uid      types.UID

	// version is that of the object as the pass has seen it, with its own writes.
	version string
	// written is the version that the last write made.
	written string
}

func (w *writer) begin(object *v1alpha1.TeloApplication) { w.version = object.ResourceVersion }

// hasNewerThan reports whether the cache is behind our own last write, whose event will wake us.
func (w *writer) hasNewerThan(cached *v1alpha1.TeloApplication) bool {
	order, err := resourceversion.CompareResourceVersion(cached.ResourceVersion, w.written)
	return err == nil && order < 0
}

// metadataPatch is a merge patch that applies only to the version that the pass has seen.
type metadataPatch struct {
	ResourceVersion string             `json:"resourceVersion"`
	Finalizers      *[]string          `json:"finalizers,omitempty"`
	Annotations     map[string]*string `json:"annotations,omitempty"`
}

func (w *writer) setFinalizers(ctx context.Context, finalizers []string) error {
	return w.patchMetadata(ctx, metadataPatch{Finalizers: &finalizers})
}

// annotate removes the annotation if value is nil.
func (w *writer) annotate(ctx context.Context, key string, value *string) error {
	return w.patchMetadata(ctx, metadataPatch{Annotations: map[string]*string{key: value}})
}

func (w *writer) patchMetadata(ctx context.Context, patch metadataPatch) error {
	patch.ResourceVersion = w.version
	data, err := json.Marshal(map[string]metadataPatch{"metadata": patch})
	if err != nil {
		return err
	}
	patched := w.stub()
	if err := w.client.Patch(ctx, patched, client.RawPatch(types.MergePatchType, data)); err != nil {
		return err
	}
	w.version, w.written = patched.ResourceVersion, patched.ResourceVersion
	return nil
}

// setStatus replaces the whole status, which nobody else writes, so an edit of the spec is no conflict.
func (w *writer) setStatus(ctx context.Context, status *v1alpha1.TeloApplicationStatus) error {
	data, err := json.Marshal(status)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `[{"op":"test","path":"/metadata/uid","value":%q},{"op":"add","path":"/status","value":%s}]`, w.uid, data)
	patched := w.stub()
	if err := w.client.Status().Patch(ctx, patched, client.RawPatch(types.JSONPatchType, patch)); err != nil {
		return err
	}
	w.written = patched.ResourceVersion
	return nil
}

func (w *writer) event(severity, reason, message string) {
	message = text.Clip(message, text.MaxMessage)
	w.log.Info(message, "reason", reason)
	// The recorder counts Events about one version of an object as repeats, whatever their text.
	about := w.stub()
	about.UID, about.ResourceVersion = w.uid, w.written
	w.recorder.Eventf(about, nil, severity, reason, "Reconcile", "%s", message)
}

// stub stands for the application in a write, so that the answer does not carry its files.
func (w *writer) stub() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: w.key.Namespace, Name: w.key.Name},
	}
}
