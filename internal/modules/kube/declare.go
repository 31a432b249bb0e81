package kube

import (
	"context"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type objectConfig struct {
	Object                 *value.Map
	ReadyWhen              kernel.Template
	CreateOnly             []string
	Retain, Adopt, Replace bool
}

func newObject(ctx context.Context, r *kernel.Resource) (kernel.Instance, error) {
	if r.Host().Durable.Objects == nil {
		return nil, errNoCluster("Object")
	}
	return declareAll(ctx, r, false, []kernel.Item{{Config: r.Config(), Source: r.Source(), Scope: r.Scope()}})
}

func newObjects(ctx context.Context, r *kernel.Resource) (kernel.Instance, error) {
	if r.Host().Durable.Objects == nil {
		return nil, errNoCluster("Objects")
	}
	items, err := r.Items(ctx)
	if err != nil {
		return nil, err
	}
	return declareAll(ctx, r, true, items)
}

// declareAll declares every item before any is applied, so a mistake in one changes nothing.
func declareAll(ctx context.Context, r *kernel.Resource, isList bool, items []kernel.Item) (kernel.Instance, error) {
	g := &group{r: r, isList: isList, reads: r.FieldsRead()}
	d := declarer{r: r, isRead: len(g.reads) > 0, labels: map[string]string{}}
	for _, item := range items {
		member, err := d.declare(ctx, item)
		if err != nil {
			return nil, item.Explain(err)
		}
		g.members = append(g.members, member)
	}
	return g, g.watchers.stopWith(ctx, r)
}

// declarer declares the objects of one resource.
type declarer struct {
	r      *kernel.Resource
	isRead bool
	// labels has the item that each key, and each origin of a generated name, is taken by.
	labels map[string]string
}

func (d declarer) declare(ctx context.Context, item kernel.Item) (*object, error) {
	var config objectConfig
	if err := value.Decode(item.Config, &config); err != nil {
		return nil, fault.New(fault.ConfigInvalid, "%w", err)
	}
	hideSecretData(d.r, config.Object)
	declared, kept, err := shape(config.Object, item.Source.At("object"), config.CreateOnly)
	if err != nil {
		return nil, err
	}
	for i, field := range kept {
		if !field.IsName() || field.Origin == "" {
			continue
		}
		// Two resources may draw their names by one expression.
		kept[i].Origin = d.r.Identity() + " " + field.Origin
		if other := d.take(kept[i].Origin, item); other != "" {
			return nil, fault.New(kernel.DuplicateEffect, "its name is drawn just as that of %s is, so both would name one object; "+
				"also put something of `item` in the name that tells them apart", other)
		}
	}
	options := kernel.ObjectOptions{Adopt: config.Adopt, Replace: config.Replace, Kept: kept, Read: d.isRead}
	remote, err := d.r.Host().Durable.Objects.Resolve(ctx, declared, options)
	if err != nil {
		return nil, err
	}
	if other := d.take(remote.Key(), item); other != "" {
		return nil, fault.New(kernel.DuplicateEffect, "%s is also named by %s", remote.Description(), other)
	}
	record, err := d.r.Declare(ctx, "object/"+remote.Key(), effects.Record{Description: remote.Description(), Retain: config.Retain})
	return &object{remote: remote, declared: record, readyWhen: config.ReadyWhen, scope: item.Scope}, err
}

// take returns the label of the item that had an identity before, or "".
func (d declarer) take(identity string, item kernel.Item) (other string) {
	other, d.labels[identity] = d.labels[identity], item.Label
	return other
}
