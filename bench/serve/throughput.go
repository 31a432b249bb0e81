package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/bench/internal/measure"
	"github.com/telo-operator/telo-operator/internal/workloads"
)

// warmUp is for a peer that compiles its hot code as it runs.
const warmUp = 4 * time.Second

// nearly is the target for what should cost at most a tenth.
const nearly = 0.9

// side is one way of serving a route.
type side string

const (
	ours    side = "telo run"
	peer    side = "the peer"
	managed side = "the manager"
	// baseline is what a route names to be compared with, in the same rounds.
	baseline side = "the baseline"
)

type route struct {
	name, manifest string
	request
	// The targets are the least ratios to the peer and to the baseline, or zero.
	target, baselineTarget float64
	baseline               func(context.Context) (server, error)
}

func (b *benchmark) routes() ([]route, error) {
	hello := request{path: workloads.HelloPath}
	plainHello := func(ctx context.Context) (server, error) { return b.serve(ctx, b.ours, workloads.Hello) }
	routes := []route{
		{"hello", workloads.Hello, hello, 3, 0, b.serveBare},
		{"hello with a contract", workloads.Contract(), hello, 0, nearly, plainHello},
		{"SQLite create", workloads.Notes, request{path: "/v1/notes", body: `{"title":"Water the thyme","stars":4}`}, 1.5, 0, nil},
		{"SQLite read", workloads.Notes, request{path: "/v1/notes/500"}, 1.5, 0, nil},
		{"SQLite list", workloads.Notes, request{path: "/v1/notes"}, 1.5, 0, nil},
	}
	if b.score != "" {
		manifest, manifestErr := os.ReadFile(filepath.Join(b.score, "score.yaml"))
		body, bodyErr := os.ReadFile(filepath.Join(b.score, "score-request.json"))
		if err := errors.Join(manifestErr, bodyErr); err != nil {
			return nil, err
		}
		routes = append(routes, route{"score", string(manifest), request{path: "/v1/score", body: string(body)}, 3, 0, nil})
	}
	return slices.DeleteFunc(routes, func(r route) bool { return !b.only.MatchString(r.name) }), nil
}

func (b *benchmark) throughput(ctx context.Context) (err error) {
	routes, err := b.routes()
	if err != nil || len(routes) == 0 {
		return err
	}
	var host *manager
	if b.manager != "" {
		if host, err = startManager(ctx, b.manager); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, host.stop()) }()
	}
	measure.Header("Requests a second", "`telo run`", "Peer", "`telo run` ÷ peer", "Manager ÷ `telo run`", "`telo run` ÷ baseline")
	for _, r := range routes {
		rates, err := b.race(ctx, r, host)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		printRates(r, rates)
	}
	return nil
}

func printRates(r route, rates map[side][]float64) {
	// A ratio within one round is moved less by what else the machine is doing.
	ratio := func(above, below side, target float64) string {
		if rates[above] == nil || rates[below] == nil {
			return ""
		}
		ratios := slices.Clone(rates[above])
		for i := range ratios {
			ratios[i] /= rates[below][i]
		}
		slices.Sort(ratios)
		median := fmt.Sprintf("%.2f", measure.Median(ratios))
		if target > 0 {
			median = measure.AtLeast(measure.Median(ratios), target)
		}
		quarter := len(ratios) / 4
		return fmt.Sprintf("%s [%.2f–%.2f]", median, ratios[quarter], ratios[len(ratios)-1-quarter])
	}
	rate := func(of side) string {
		if rates[of] == nil {
			return ""
		}
		return fmt.Sprintf("%.0f", measure.Median(rates[of]))
	}
	measure.Row(r.name, rate(ours), rate(peer), ratio(ours, peer, r.target), ratio(managed, ours, nearly), ratio(ours, baseline, r.baselineTarget))
}

// race starts all the sides, compares their answers, and loads them in turns.
func (b *benchmark) race(ctx context.Context, r route, host *manager) (map[side][]float64, error) {
	servers := map[side]server{}
	for name, start := range b.sides(r, host) {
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
	rates := map[side][]float64{}
	for range b.rounds {
		for name, s := range servers {
			rate, err := b.load(ctx, r.request, s, b.round)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			rates[name] = append(rates[name], rate)
		}
	}
	return rates, nil
}

func (b *benchmark) sides(r route, host *manager) map[side]func(context.Context) (server, error) {
	sides := map[side]func(context.Context) (server, error){
		ours: func(ctx context.Context) (server, error) { return b.serve(ctx, b.ours, r.manifest) },
	}
	if len(b.peer) > 0 {
		sides[peer] = func(ctx context.Context) (server, error) { return b.serve(ctx, b.peer, r.manifest) }
	}
	if host != nil {
		sides[managed] = func(ctx context.Context) (server, error) { return host.serve(ctx, r.manifest) }
	}
	if r.baseline != nil {
		sides[baseline] = r.baseline
	}
	return sides
}

func (b *benchmark) serve(ctx context.Context, runtime []string, manifest string) (server, error) {
	p, err := b.prepare(runtime, manifest)
	if err != nil {
		return server{}, err
	}
	return p.serve(ctx)
}

func (b *benchmark) serveBare(ctx context.Context) (server, error) {
	p, err := b.newProgram()
	if err != nil {
		return server{}, err
	}
	p.words = []string{b.bare, p.address}
	return p.serve(ctx)
}
