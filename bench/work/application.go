package main

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/telo-operator/telo-operator/bench/internal/measure"
)

//go:embed work.yaml
var manifest []byte

// database is an empty one, for one sample.
type database struct {
	*pgxpool.Pool
	url string
	// dir is a folder that lasts as long.
	dir string
}

func (b *benchmark) withDatabase(ctx context.Context, work func(*database) error) (err error) {
	address, err := url.Parse(b.server)
	if err != nil {
		return errors.New("--postgres is no URL")
	}
	admin, err := pgx.Connect(ctx, b.server)
	if err != nil {
		return err
	}
	name, afterwards := "bench_"+strings.ToLower(rand.Text()), context.WithoutCancel(ctx)
	defer admin.Close(afterwards)
	if _, err := admin.Exec(ctx, "CREATE DATABASE "+name); err != nil {
		return err
	}
	db := &database{}
	defer func() {
		_, dropErr := admin.Exec(afterwards, "DROP DATABASE "+name+" WITH (FORCE)")
		err = errors.Join(err, dropErr, os.RemoveAll(db.dir))
	}()
	address.Path = "/" + name
	db.url = address.String()
	if db.dir, err = os.MkdirTemp("", "telo-bench-"); err != nil {
		return err
	}
	config, err := pgxpool.ParseConfig(db.url)
	if err != nil {
		return err
	}
	config.MaxConns = connections
	if db.Pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return err
	}
	defer db.Close()
	return work(db)
}

// application is work.yaml under `telo run`.
type application struct {
	db      *database
	command *exec.Cmd
	// log may be read once exited is closed.
	log    bytes.Buffer
	exited chan struct{}
}

func (b *benchmark) start(ctx context.Context, db *database, variables ...string) (*application, error) {
	file := filepath.Join(db.dir, "telo.yaml")
	if err := os.WriteFile(file, manifest, 0o600); err != nil {
		return nil, err
	}
	a := &application{db: db, command: exec.CommandContext(ctx, b.telo, "run", file), exited: make(chan struct{})}
	a.command.Env = append(append(os.Environ(), "DATABASE_URL="+db.url, "TELO_CACHE_DIR="+db.dir), variables...)
	a.command.Stdout, a.command.Stderr = &a.log, &a.log
	if err := a.command.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(a.exited)
		_ = a.command.Wait() // The log has the outcome.
	}()
	return a, nil
}

func (a *application) stop() {
	_ = a.command.Process.Kill() // It may have ended already.
	<-a.exited
}

// await waits until a query counts so many rows. It asks seldom, since the tables' own times are measured.
func (a *application) await(ctx context.Context, query string, want int) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		<-a.exited
		cancel(fmt.Errorf("telo has ended:\n%s", &a.log))
	}()
	return measure.Await(ctx, 500*time.Millisecond, func() error {
		var count int
		if err := a.db.QueryRow(ctx, query).Scan(&count); err != nil || count == want {
			return err
		}
		return fmt.Errorf("%s: got %d, want %d", query, count, want)
	})
}

var goroutineHeading = regexp.MustCompile(`(?m)^goroutine [1-9]`)

// countGoroutines ends the process with SIGQUIT, at which Go prints them all.
func (a *application) countGoroutines() (int, error) {
	if err := a.command.Process.Signal(syscall.SIGQUIT); err != nil {
		return 0, err
	}
	<-a.exited
	count := len(goroutineHeading.FindAll(a.log.Bytes(), -1))
	if count == 0 {
		return 0, fmt.Errorf("telo has printed no goroutines:\n%s", &a.log)
	}
	return count, nil
}
