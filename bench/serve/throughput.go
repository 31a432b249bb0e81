package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/bench/internal/measure"
	"github.com/telo-operator/telo-operator/internal/workloads"
)

// warmUp is for a peer that compiles its hot code as it runs.
const warmUp = 4 * time.Second

// sharedTarget is the least share of `telo run`'s rate that an application keeps in a runner.
const sharedTarget = 0.95

// side is one way of serving a route.
type side string

const (
	ours        side = "telo run"
	shared      side = "a runner"
	peer        side = "the peer"
	handWritten side = "hand-written Go"
	// plain is hello, beside a variant of it.
	plain side = "plain hello"
)

type (
	starter func(context.Context) (server, error)
	sides   map[side]starter
	// rates holds each side's requests a second, turn by turn.
	rates map[side][]float64
)

type route struct {
	name string
	request
	sides sides
	// The targets are the least ratios to the peer and to the hand-written handler, or zero.
	peerTarget, handTarget float64
}

func (b *benchmark) routes() ([]route, error) {
	hello, notes := b.runtimes(workloads.Hello), b.runtimes(workloads.Notes)
	hello[handWritten] = func(ctx context.Context) (server, error) { return b.serveBare(ctx) }
	var routes []route
	if b.score != "" {
		manifest, manifestErr := os.ReadFile(filepath.Join(b.score, "score.yaml"))
		body, bodyErr := os.ReadFile(filepath.Join(b.score, "score-request.json"))
		if err := errors.Join(manifestErr, bodyErr); err != nil {
			return nil, err
		}
		score := workloads.Request{Path: "/v1/score", Body: string(body)}
		routes = append(routes, route{name: "score", request: request{Request: score}, sides: b.runtimes(string(manifest)), peerTarget: 5})
	}
	routes = slices.Concat(routes, []route{
		{name: "hello", request: request{Request: workloads.Greet}, sides: hello, peerTarget: 3, handTarget: 0.88},
		{name: "SQLite create", request: request{Request: workloads.CreateNote}, sides: notes, peerTarget: 3},
		{name: "SQLite read", request: request{Request: workloads.ReadNote}, sides: notes, peerTarget: 3},
		{name: "SQLite list", request: request{Request: workloads.ListNotes}, sides: notes, peerTarget: 3},
	}, b.postgresRoutes())
	return slices.DeleteFunc(routes, func(r route) bool { return !b.only.MatchString(r.name) }), nil
}

// runtimes returns the sides that run a manifest.
func (b *benchmark) runtimes(manifest string) sides {
	all := sides{ours: b.running(b.ours, manifest)}
	if len(b.peer) > 0 {
		all[peer] = b.running(b.peer, manifest)
	}
	if b.host != nil {
		all[shared] = func(ctx context.Context) (server, error) { return b.host.serve(ctx, manifest) }
	}
	return all
}

func (b *benchmark) throughput(ctx context.Context) error {
	routes, err := b.routes()
	if err != nil || len(routes) == 0 {
		return err
	}
	measure.Header("Requests a second", "`telo run`", "Peer", "`telo run` ÷ peer", "A runner ÷ `telo run`", "`telo run` ÷ hand-written")
	var drawn chart
	for _, r := range routes {
		of, err := b.race(ctx, r)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		measure.Row(r.name, measure.Rate(of[ours]), measure.Rate(of[peer]), measure.Ratios(of[ours], of[peer], r.peerTarget),
			measure.Ratios(of[shared], of[ours], sharedTarget), measure.Ratios(of[ours], of[handWritten], r.handTarget))
		drawn.add(r.name, of)
	}
	if b.chart == "" {
		return nil
	}
	return drawn.save(b.chart)
}

// race starts all the sides, compares their answers, and loads them in turns.
func (b *benchmark) race(ctx context.Context, r route) (rates, error) {
	servers := map[side]server{}
	for name, start := range r.sides {
		s, err := start(ctx)
		if err != nil {
			return nil, err
		}
		defer s.stop()
		servers[name] = s
	}
	if err := r.compare(ctx, servers); err != nil {
		return nil, err
	}
	if s, runs := servers[peer]; runs {
		if _, err := b.load(ctx, r.request, s, warmUp); err != nil {
			return nil, fmt.Errorf("%s: %w", peer, err)
		}
	}
	measured, order := rates{}, slices.Sorted(maps.Keys(servers))
	for range b.rounds {
		for _, name := range order {
			rate, err := b.load(ctx, r.request, servers[name], b.round)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			measured[name] = append(measured[name], rate)
		}
		// No side always follows the same one, whose collector may still be at work.
		slices.Reverse(order)
	}
	return measured, nil
}

func (b *benchmark) running(runtime []string, manifest string) starter {
	return func(ctx context.Context) (server, error) { return b.serve(ctx, runtime, manifest) }
}

func (b *benchmark) serve(ctx context.Context, runtime []string, manifest string) (server, error) {
	p, err := b.prepare(runtime, manifest)
	if err != nil {
		return server{}, err
	}
	return p.serve(ctx)
}

func (b *benchmark) serveBare(ctx context.Context, args ...string) (server, error) {
	p, err := b.newProgram()
	if err != nil {
		return server{}, err
	}
	p.words = append([]string{b.bare, p.address}, args...)
	return p.serve(ctx)
}
