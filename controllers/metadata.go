package controllers

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// addFinalizer comes before anything that would have to be undone.
func (p *pass) addFinalizer(ctx context.Context) error {
	if slices.Contains(p.object.Finalizers, v1alpha1.Finalizer) {
		return nil
	}
	return p.patchMetadata(ctx, metadataPatch{Finalizers: new(append(slices.Clone(p.object.Finalizers), v1alpha1.Finalizer))})
}

func (p *pass) removeFinalizer(ctx context.Context) error {
	rest := slices.DeleteFunc(slices.Clone(p.object.Finalizers), func(name string) bool { return name == v1alpha1.Finalizer })
	err := client.IgnoreNotFound(p.patchMetadata(ctx, metadataPatch{Finalizers: &rest}))
	p.gone = err == nil
	return err
}

func (p *pass) openLedger(ctx context.Context) error {
	if p.ledger != nil {
		return ledgerError(p.ledger.Mend(ctx, p.object))
	}
	opened, err := p.r.ledgers.Open(ctx, p.object)
	if err == nil {
		p.ledger = opened
	}
	return ledgerError(err)
}

// forget drops the refusing effects that the annotation lists, and then the annotation, so that it
// cannot drop one that refuses later.
func (p *pass) forget(ctx context.Context) error {
	listed, asked := p.object.Annotations[v1alpha1.ForgetAnnotation]
	if !asked {
		return nil
	}
	forgotten, err := p.ledger.Forget(ctx, strings.Fields(strings.ReplaceAll(listed, ",", " ")))
	if err != nil {
		return ledgerError(err)
	}
	for _, record := range forgotten {
		p.event(corev1.EventTypeWarning, "Forgotten", record.Description+" was forgotten, and is not undone")
	}
	if len(forgotten) == 0 {
		p.event(corev1.EventTypeNormal, "NothingForgotten", v1alpha1.ForgetAnnotation+" names no effect that is refusing")
	}
	p.pokeAll()
	return p.patchMetadata(ctx, metadataPatch{Annotations: map[string]*string{v1alpha1.ForgetAnnotation: nil}})
}

func requestOf(app *v1alpha1.TeloApplication) string {
	return app.Annotations[v1alpha1.RequestedAtAnnotation]
}

// heedRequest retries everything now when the annotation has a new value.
func (p *pass) heedRequest(context.Context) error {
	request := requestOf(p.object)
	if request == p.request || request == "" {
		return nil
	}
	p.request = request
	for _, place := range []**boot{&p.attempt, &p.serving} {
		if *place != nil && (*place).progress().phase == invalid {
			p.retire(place)
		}
	}
	p.pokeAll()
	return nil
}

func (a *application) pokeAll() {
	for _, b := range append([]*boot{a.attempt, a.serving}, a.retired...) {
		if b != nil {
			b.poke()
		}
	}
	if a.sweep != nil {
		a.sweep.poke()
	}
}

// metadataPatch is a merge patch that applies only to the version that the pass has seen.
type metadataPatch struct {
	ResourceVersion string             `json:"resourceVersion"`
	Finalizers      *[]string          `json:"finalizers,omitempty"`
	Annotations     map[string]*string `json:"annotations,omitempty"`
}

func (p *pass) patchMetadata(ctx context.Context, patch metadataPatch) error {
	patch.ResourceVersion = p.version
	data, err := json.Marshal(map[string]metadataPatch{"metadata": patch})
	if err != nil {
		return err
	}
	patched := p.stub()
	if err := p.r.clients.Cached.Patch(ctx, patched, client.RawPatch(types.MergePatchType, data)); err != nil {
		return err
	}
	p.version, p.written = patched.ResourceVersion, patched.ResourceVersion
	return nil
}

// stub stands for the application in a write, so that the answer does not carry its files.
func (a *application) stub() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: a.key.Namespace, Name: a.key.Name},
	}
}
