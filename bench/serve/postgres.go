package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/telo-operator/telo-operator/internal/workloads"
)

const notesTable = `
CREATE TABLE notes (id serial PRIMARY KEY, title text NOT NULL, stars integer NOT NULL);
INSERT INTO notes (title, stars) SELECT 'Note ' || i, i % 5 FROM generate_series(1, 1000) AS i;
ANALYZE notes`

// postgresRoutes compare the notes on PostgreSQL with hand-written handlers. A runner has no part in them,
// since it keeps applications from its loopback.
func (b *benchmark) postgresRoutes() []route {
	if b.postgres == "" {
		return nil
	}
	sides := sides{
		ours: b.withNotes(func(ctx context.Context, url string) (server, error) {
			return b.serve(ctx, b.ours, workloads.PostgresNotes(url))
		}),
		handWritten: b.withNotes(func(ctx context.Context, url string) (server, error) { return b.serveBare(ctx, url) }),
	}
	return []route{
		{name: "PostgreSQL create", request: request{Request: workloads.CreateNote}, sides: sides, handTarget: 0.8},
		{name: "PostgreSQL read", request: request{Request: workloads.ReadNote}, sides: sides, handTarget: 0.8},
		{name: "PostgreSQL list", request: request{Request: workloads.ListNotes}, sides: sides, handTarget: 0.8},
	}
}

// withNotes starts a server on a fresh database with the table of notes. The throwaway server takes it along.
func (b *benchmark) withNotes(serve func(ctx context.Context, url string) (server, error)) starter {
	return func(ctx context.Context) (server, error) {
		b.databases++
		address, err := url.Parse(b.postgres)
		if err != nil {
			return server{}, err
		}
		address.Path = fmt.Sprintf("notes_%d_%d", os.Getpid(), b.databases)
		if err := execute(ctx, b.postgres, "CREATE DATABASE "+address.Path); err != nil {
			return server{}, err
		}
		if err := execute(ctx, address.String(), notesTable); err != nil {
			return server{}, err
		}
		return serve(ctx, address.String())
	}
}

func execute(ctx context.Context, url, script string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, script)
	return errors.Join(err, conn.Close(ctx))
}

// pinPostgres moves the server to the core of the load. The processes that it starts for connections follow.
func (b *benchmark) pinPostgres(ctx context.Context) error {
	conn, err := pgx.Connect(ctx, b.postgres)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var file string
	if err := conn.QueryRow(ctx, "SELECT pg_read_file('postmaster.pid')").Scan(&file); err != nil {
		return err
	}
	line, _, _ := strings.Cut(file, "\n")
	pid, err := strconv.Atoi(line)
	if err != nil {
		return err
	}
	return pin(ctx, pid, loadCore)
}
