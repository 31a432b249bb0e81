package controllers

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telo-operator/telo-operator/internal/pullsecret"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// pullCredential answers from the first of spec.pullSecrets that has an entry for a repository. They
// are read for each request and kept nowhere, so they are no part of a revision. One that cannot be
// used matters only if no other has an entry.
func (v visit) pullCredential(ctx context.Context, wanted runner.Repository) (runner.Credential, error) {
	var unusable error
	for _, ref := range v.latest.Load().Spec.PullSecrets {
		var secret corev1.Secret
		var found runner.Credential
		err := v.r.clients.Live.Get(ctx, types.NamespacedName{Namespace: v.key.Namespace, Name: ref.Name}, &secret)
		if err == nil {
			found, err = pullsecret.Find(&secret, wanted)
		}
		switch {
		case apierrors.IsNotFound(err):
			unusable = cmp.Or(unusable, fmt.Errorf("the Secret %s, which spec.pullSecrets names, does not exist", ref.Name))
		case err != nil:
			unusable = cmp.Or(unusable, fmt.Errorf("cannot use the Secret %s, which spec.pullSecrets names: %w", ref.Name, err))
		case found != runner.Credential{}:
			return found, nil
		}
	}
	return runner.Credential{}, unusable
}
