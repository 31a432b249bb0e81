package controllers

import (
	"context"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/objects"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// cluster returns the API server as the boot sees it.
func (v visit) cluster() (*objects.Client, error) {
	journal, err := v.journal()
	if err != nil {
		return nil, err
	}
	v.boot.connect.Do(func() {
		v.boot.objects = v.r.objects.Client(v.key, journal, objects.Boot{
			ID: v.boot.id, Revision: v.boot.settings.ID, Purpose: v.boot.purpose, Account: v.boot.account, Loops: &v.loops, Event: v.objectEvent,
		})
	})
	return v.boot.objects, nil
}

func (v visit) object(declared runner.Object) (*objects.Object, error) {
	cluster, err := v.cluster()
	if err != nil {
		return nil, err
	}
	return cluster.Resolve(declared)
}

// declaredObject also returns the object's effect, whose id is not the runner's to choose.
func (v visit) declaredObject(declared runner.Object) (*objects.Object, effects.Record, error) {
	object, err := v.object(declared)
	if err != nil {
		return nil, effects.Record{}, err
	}
	record, err := fleet.Declaration(declared.Record)
	if err == nil && record.ID != object.ID() {
		err = fleet.Refusal("the record is not that of the object")
	}
	return object, record, err
}

func (v visit) resolveObject(_ context.Context, declared runner.Object) (runner.ObjectName, error) {
	object, err := v.object(declared)
	if err != nil {
		return runner.ObjectName{}, err
	}
	return runner.ObjectName{Key: object.Key(), Description: object.Description()}, nil
}

func (v visit) readObject(ctx context.Context, declared runner.Object) (runner.Observation, error) {
	object, err := v.object(declared)
	if err != nil {
		return runner.Observation{}, err
	}
	return object.Read(ctx)
}

func (v visit) applyObject(ctx context.Context, declared runner.Object) (runner.Observation, error) {
	object, record, err := v.declaredObject(declared)
	if err != nil {
		return runner.Observation{}, err
	}
	return object.Apply(ctx, record)
}

func (v visit) followObject(ctx context.Context, declared runner.Object, answer func(runner.Observation)) error {
	object, record, err := v.declaredObject(declared)
	if err != nil {
		return err
	}
	object.Follow(ctx, record, func(seen runner.Observation, err error) {
		if err != nil {
			seen.Failure = fleet.FailureOf(err)
		}
		answer(seen)
	})
	return nil
}

func (v visit) readLookup(ctx context.Context, query effects.Query, answer func(runner.Found)) error {
	cluster, err := v.cluster()
	if err != nil {
		return err
	}
	return cluster.Lookup(query).Read(ctx, answer)
}

func (v visit) followLookup(ctx context.Context, query effects.Query, answer func(runner.Found)) error {
	cluster, err := v.cluster()
	if err != nil {
		return err
	}
	cluster.Lookup(query).Follow(ctx, func(found runner.Found, err error) {
		if err != nil {
			found.Failure = fleet.FailureOf(err)
		}
		answer(found)
	})
	return nil
}
