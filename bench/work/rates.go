package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/telo-operator/telo-operator/bench/internal/measure"
)

// The rows of the table of rates.
const (
	insertsAlone    = "Bare inserts, one at a time"
	stepsAlone      = "Steps of one run"
	insertsTogether = "Bare inserts on 10 connections"
	stepsTogether   = "Steps of many runs of 20 steps"
	jobsEnqueued    = "Jobs enqueued, one in each call"
	jobsDone        = "Jobs claimed, handled and completed"
)

// samples holds the rates of each row, one for each round.
type samples map[string][]float64

func (s samples) add(row string, count int, took time.Duration) {
	s[row] = append(s[row], float64(count)/took.Seconds())
}

func (b *benchmark) rates(ctx context.Context) error {
	s := samples{}
	for range b.rounds {
		for _, turn := range []func(*database) error{
			func(db *database) error { return b.insert(ctx, db, s, insertsAlone, 1) },
			func(db *database) error { return b.steps(ctx, db, s, stepsAlone, 1) },
			func(db *database) error { return b.insert(ctx, db, s, insertsTogether, connections) },
			func(db *database) error { return b.steps(ctx, db, s, stepsTogether, max(1, b.count/stepsPerRun)) },
			func(db *database) error { return b.jobs(ctx, db, s) },
		} {
			if err := b.withDatabase(ctx, turn); err != nil {
				return err
			}
		}
	}
	measure.Header("", "A second", "÷ the bare inserts above")
	var bare []float64
	for _, row := range []string{insertsAlone, stepsAlone, insertsTogether, stepsTogether, jobsEnqueued, jobsDone} {
		if row == insertsAlone || row == insertsTogether {
			bare = s[row]
		}
		ratios := make([]float64, b.rounds)
		for round := range ratios {
			ratios[round] = s[row][round] / bare[round]
		}
		measure.Row(row, fmt.Sprintf("%.0f", measure.Median(s[row])), fmt.Sprintf("%.2f", measure.Median(ratios)))
	}
	return nil
}

// insert commits each row by itself, through prepared statements.
func (b *benchmark) insert(ctx context.Context, db *database, s samples, row string, clients int) error {
	if _, err := db.Exec(ctx, "CREATE TABLE bare (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, data text)"); err != nil {
		return err
	}
	var group errgroup.Group
	each, began := b.count/clients, time.Now()
	for range clients {
		group.Go(func() error {
			for n := range each {
				if _, err := db.Exec(ctx, "INSERT INTO bare (data) VALUES ($1)", fmt.Sprintf(`{"n":%d}`, n)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	s.add(row, each*clients, time.Since(began))
	return err
}

func (b *benchmark) steps(ctx context.Context, db *database, s samples, row string, runs int) error {
	each := b.count / runs
	app, err := b.start(ctx, db, fmt.Sprint("RUNS=", runs), fmt.Sprint("STEPS=", each))
	if err != nil {
		return err
	}
	defer app.stop()
	if err := app.await(ctx, "SELECT count(*) FROM telo_durable_runs WHERE status = 'completed'", runs); err != nil {
		return err
	}
	var took time.Duration
	err = db.QueryRow(ctx, "SELECT max(finished_at) - min(created_at) FROM telo_durable_runs").Scan(&took)
	s.add(row, each*runs, took)
	return err
}

// jobs starts the worker only once all are enqueued.
func (b *benchmark) jobs(ctx context.Context, db *database, s samples) error {
	app, err := b.start(ctx, db, fmt.Sprint("JOBS=", b.count))
	if err != nil {
		return err
	}
	defer app.stop()
	if err := app.await(ctx, "SELECT count(*) FROM jobs WHERE state = 'completed'", b.count); err != nil {
		return err
	}
	var enqueueing, working time.Duration
	err = db.QueryRow(ctx, "SELECT max(enqueued_at) - min(enqueued_at), max(settled_at) - max(enqueued_at) FROM jobs").Scan(&enqueueing, &working)
	s.add(jobsEnqueued, b.count, enqueueing)
	s.add(jobsDone, b.count, working)
	return err
}
