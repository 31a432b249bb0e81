package controllers_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// world stands for all that lies outside the cluster. Manifests reach it as builtin:world.
type world struct {
	mu sync.Mutex
	// things are what `put` has made and `drop` has not removed.
	things map[string]string
	// history has each deed that succeeded, such as "put hook".
	history []string
	denied  map[string]string
	held    map[string]bool
	// token is what calls must bring, unless it is empty.
	token string
}

const worldManifest = `
kind: Telo.Library
metadata: { name: World, version: 0.1.0 }
exports: { kinds: [Call, Part] }
---
kind: Telo.Definition
metadata: { name: Call }
capability: Telo.Invocable
schema: { type: object }
---
kind: Telo.Definition
metadata: { name: Part }
capability: Telo.Provider
schema: { type: object, properties: { needs: {} } }
`

func newWorld() *world {
	return &world{things: map[string]string{}, denied: map[string]string{}, held: map[string]bool{}}
}

type call struct{ Op, Key, Value, Token string }

// module passes each call through act, which may end the manager.
func (w *world) module(act func(name string, change func() error) error) kernel.Module {
	return kernel.Module{Name: "world", Versions: "<1.0.0", Manifest: worldManifest, Controllers: map[string]kernel.Controller{
		"Call": kernel.Stateless(func(ctx context.Context, _ *kernel.Resource, c call) (any, error) {
			if c.Op == "panic" {
				panic("a bug in a controller")
			}
			deed := c.Op + " " + c.Key
			for w.isHeld(deed) && ctx.Err() == nil {
				time.Sleep(10 * time.Millisecond)
			}
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			return value.MapOf("id", "id-of-"+c.Key), act(deed, func() error { return w.do(c) })
		}),
		"Part": func(_ context.Context, r *kernel.Resource) (kernel.Instance, error) { return part{w, r}, nil },
	}}
}

// part has a process effect: its deeds are "open NAME", "init NAME" and "close NAME".
type part struct {
	w *world
	r *kernel.Resource
}

func (p part) Init(ctx context.Context) error {
	do := func(op string) error { return p.w.do(call{Op: op, Key: p.r.Name()}) }
	_, err := p.r.Effect(ctx, "open", func(context.Context) (effects.Inverse, error) {
		return func(context.Context) error { return do("close") }, do("open")
	})
	if err != nil {
		return err
	}
	return do("init")
}

func (part) Snapshot() (*value.Map, error) { return value.MapOf("up", true), nil }

func (w *world) do(c call) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	deed := c.Op + " " + c.Key
	if why, denied := w.denied[deed]; denied || c.Value == "bad" {
		return fmt.Errorf("%s at %s", cmp.Or(why, "cannot "+deed), time.Now().Format(time.RFC3339Nano))
	}
	if w.token != "" && c.Token != w.token {
		return fmt.Errorf("the token %s is not valid", c.Token)
	}
	switch w.history = append(w.history, deed); c.Op {
	case "put":
		w.things[c.Key] = c.Value
	case "drop":
		delete(w.things, c.Key)
	}
	return nil
}

func (w *world) change(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *world) deny(deed string)  { w.change(func() { w.denied[deed] = "" }) }
func (w *world) hold(deed string)  { w.change(func() { w.held[deed] = true }) }
func (w *world) allow(deed string) { w.change(func() { delete(w.denied, deed); delete(w.held, deed) }) }

func (w *world) isHeld(deed string) (held bool) {
	w.change(func() { held = w.held[deed] })
	return held
}

func (w *world) has() (things map[string]string) {
	w.change(func() { things = maps.Clone(w.things) })
	return things
}

// did returns the part of the history that consists of the given deeds.
func (w *world) did(deeds ...string) (done []string) {
	w.change(func() {
		done = slices.DeleteFunc(slices.Clone(w.history), func(deed string) bool { return !slices.Contains(deeds, deed) })
	})
	return done
}
