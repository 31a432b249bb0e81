// Package inprocess serves and loads an application inside one process, over pipes in memory.
package inprocess

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/telo-operator/telo-operator/internal/kernel/local"
	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/internal/workloads"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

const connections = 32

// Server answers over pipes. It is a net.Listener, and the network of its application.
type Server struct {
	pipes  chan net.Conn
	closed chan struct{}
	// Stop ends the server.
	Stop func() error
}

func newServer() *Server { return &Server{pipes: make(chan net.Conn), closed: make(chan struct{})} }

// Handle serves a handler with the defaults of net/http.
func Handle(handler http.Handler) *Server {
	s, engine := newServer(), &http.Server{Handler: handler}
	s.Stop = engine.Close
	go func() { _ = engine.Serve(s) }() // It ends with Stop.
	return s
}

// Run serves a manifest as `telo run` does, with its log in a file.
func Run(ctx context.Context, text string) (*Server, error) {
	dir, err := os.MkdirTemp("", "telo-bench-")
	if err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	s, host := newServer(), local.Host(dir, map[string]string{})
	host.Network, host.Stderr = s, log
	app, err := newApp(ctx, host, text)
	if err != nil {
		return nil, errors.Join(err, log.Close(), os.RemoveAll(dir))
	}
	s.Stop = func() error { return errors.Join(app.Teardown(ctx), log.Close(), os.RemoveAll(dir)) }
	if err = app.Init(ctx); err == nil {
		err = app.RunTargets(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func newApp(ctx context.Context, host kernel.Host, text string) (*kernel.App, error) {
	if err := os.WriteFile(filepath.Join(host.WorkDir, manifest.DefaultFile), []byte(text), 0o600); err != nil {
		return nil, err
	}
	runtime := kernel.NewRuntime(standard.Modules()...)
	compiled := runtime.Compile(ctx, local.Source(host.WorkDir, manifest.DefaultFile), host)
	if problems := compiled.Diagnostics.Errors(); len(problems) > 0 {
		return nil, errors.New(problems[0].String())
	}
	return runtime.New(compiled, host)
}

func (s *Server) Listen(context.Context, string, string) (net.Listener, error) { return s, nil }

func (s *Server) Dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	s.pipes <- server
	return client, nil
}

func (s *Server) Accept() (net.Conn, error) {
	select {
	case pipe := <-s.pipes:
		return pipe, nil
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

func (s *Server) Close() error {
	close(s.closed)
	return nil
}

func (s *Server) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

// Load returns the requests that the server answers in a second. One that fails is an error.
func (s *Server) Load(ctx context.Context, r workloads.Request, length time.Duration) (float64, error) {
	var (
		clients  errgroup.Group
		answered atomic.Int64
		over     atomic.Bool
	)
	began := time.Now()
	defer time.AfterFunc(length, func() { over.Store(true) }).Stop()
	for range connections {
		clients.Go(func() error {
			conn, _ := s.Dial(ctx, "", "")
			defer conn.Close()
			count, err := repeat(conn, r, &over)
			answered.Add(count)
			return err
		})
	}
	err := clients.Wait()
	return float64(answered.Load()) / time.Since(began).Seconds(), err
}

// repeat parses only the first response. The others must begin with the same status line, and are taken to be
// as long, so that the client costs next to nothing.
func repeat(conn net.Conn, r workloads.Request, over *atomic.Bool) (count int64, _ error) {
	request, err := http.NewRequest(r.Method(), "http://bench"+r.Path, strings.NewReader(r.Body)) //nolint:noctx // It is only written out.
	if err != nil {
		return 0, err
	}
	if r.Body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	var sent, first bytes.Buffer
	if err := request.Write(&sent); err != nil {
		return 0, err
	}
	if _, err := conn.Write(sent.Bytes()); err != nil {
		return 0, err
	}
	response, err := http.ReadResponse(bufio.NewReader(io.TeeReader(conn, &first)), request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err != nil || response.StatusCode >= http.StatusMultipleChoices {
		return 0, errors.Join(fmt.Errorf("%s: %s: %s", r.Path, response.Status, body), err)
	}
	status, _, _ := bytes.Cut(first.Bytes(), []byte("\n"))
	// A number in the body, such as a new row's id, may gain digits.
	received := make([]byte, first.Len()+64)
	for count = 1; !over.Load(); count++ {
		if _, err := conn.Write(sent.Bytes()); err != nil {
			return 0, err
		}
		if n, err := io.ReadAtLeast(conn, received, first.Len()); err != nil || !bytes.HasPrefix(received, status) {
			return 0, errors.Join(fmt.Errorf("%s: %s", r.Path, received[:n]), err)
		}
	}
	return count, nil
}
