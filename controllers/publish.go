package controllers

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// publish keeps the Service and the validators' ConfigMap up to date. Trouble with either is tried
// again with backoff. It reports whether the Service leads where it should.
func (p *pass) publish(ctx context.Context) bool {
	if p.rolledBack() && p.serving == nil && p.attempt == nil && len(p.retired) == 0 {
		p.r.ports.Release(p.key)
	}
	err := p.publishService(ctx)
	routed, retry := err == nil, err != nil
	if err == nil && p.servesHere() && len(p.r.ports.Ports(p.key)) > 0 {
		err = p.r.confiner.Restricted(ctx, p.key.Namespace)
	}
	if !apierrors.IsConflict(err) {
		p.unpublished = problemOf(err, v1alpha1.ServiceFailedReason)
	}
	if p.compiled() {
		if err := p.r.validators.Sync(ctx, p.object); err != nil && ctx.Err() == nil {
			p.log.Error(err, "Cannot write the validator cache")
			retry = true
		}
	}
	if retry {
		p.r.wakeAfter(p.key, p.republish.next())
	}
	return routed
}

// compiled reports whether the validators that the live revisions need are all known.
func (p *pass) compiled() bool {
	for _, b := range []*boot{p.attempt, p.serving} {
		if b != nil && b.progress().phase == compiling {
			return false
		}
	}
	return len(p.retired) == 0
}
