package controllers_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/internal/runner/host"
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
	// begun has each call of a manifest's.
	begun []string

	address string
	runners []*os.Process
	started int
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

const worldFlag = "--world="

// serve lets runners reach the world. Each call of a manifest's passes through act, which may end a process.
func (w *world) serve(t *testing.T, act func(name string, change func() error) error) {
	routes := http.NewServeMux()
	// A runner holds this request open for as long as it lives.
	routes.HandleFunc("GET /runner/{pid}", func(response http.ResponseWriter, request *http.Request) {
		pid, _ := strconv.Atoi(request.PathValue("pid"))
		process, _ := os.FindProcess(pid)
		w.change(func() { w.runners, w.started = append(w.runners, process), w.started+1 })
		assert.NoError(t, http.NewResponseController(response).Flush())
		<-request.Context().Done()
		w.change(func() { w.runners = slices.DeleteFunc(w.runners, func(p *os.Process) bool { return p == process }) })
	})
	routes.HandleFunc("POST /{sort}", func(response http.ResponseWriter, request *http.Request) {
		var c call
		body, _ := io.ReadAll(request.Body)
		if json.Unmarshal(body, &c) != nil {
			return
		}
		var err error
		if request.PathValue("sort") == "part" {
			err = w.do(c)
		} else if deed := c.Op + " " + c.Key; w.awaitTurn(request.Context(), deed) {
			err = act(deed, func() error { return w.do(c) })
		}
		if err != nil {
			http.Error(response, err.Error(), http.StatusConflict)
		}
	})
	server := httptest.NewServer(routes)
	w.address = server.URL
	t.Cleanup(func() {
		w.signalRunner(syscall.SIGKILL)
		server.CloseClientConnections()
		server.Close()
	})
}

// awaitTurn waits while a deed is held, and reports whether its caller has.
func (w *world) awaitTurn(ctx context.Context, deed string) bool {
	w.change(func() { w.begun = append(w.begun, deed) })
	for w.isHeld(deed) && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
	if ctx.Err() != nil {
		w.change(func() { w.history = append(w.history, "cancel "+deed) })
	}
	return ctx.Err() == nil
}

// signalRunner reaches the runners that this world's manager has started, and that are still alive.
func (w *world) signalRunner(signal os.Signal) {
	w.change(func() {
		for _, process := range w.runners {
			_ = process.Signal(signal)
		}
	})
}

// runnersStarted counts the processes that there have been.
func (w *world) runnersStarted() (count int) {
	w.change(func() { count = w.started })
	return count
}

// began counts the times that a deed was called for, whatever came of it.
func (w *world) began(deed string) (count int) {
	w.change(func() { count = countOf(w.begun, deed) })
	return count
}

// runRunner is `telo runner` with builtin:world, and returns its exit code.
func runRunner(address string, args []string) int {
	alive, err := http.Get(fmt.Sprint(address, "/runner/", os.Getpid()))
	if err == nil {
		defer alive.Body.Close()
		if isRelay(args) {
			err = relay(args)
		} else {
			err = host.Main(slices.DeleteFunc(args, isRelayFlag), append(standard.Modules(), worldModule(address)))
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func post(ctx context.Context, url string, c call) error {
	body, _ := json.Marshal(c)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		return errors.New(strings.TrimSpace(string(answer)))
	}
	return nil
}

// worldModule runs in the runner. Its ops "panic", "exit" and "hang" stay there.
func worldModule(address string) kernel.Module {
	return kernel.Module{Name: "world", Versions: "<1.0.0", Manifest: worldManifest, Controllers: map[string]kernel.Controller{
		"Call": kernel.Stateless(func(ctx context.Context, _ *kernel.Resource, c call) (any, error) {
			if c.Op == "panic" {
				panic("a bug in a controller")
			}
			err := post(ctx, address+"/call", c)
			switch {
			case c.Op == "exit" && err == nil:
				os.Exit(2)
			case c.Op == "hang":
				time.Sleep(time.Hour)
			}
			return value.MapOf("id", "id-of-"+c.Key), err
		}),
		"Part": func(_ context.Context, r *kernel.Resource) (kernel.Instance, error) { return part{address, r}, nil },
	}}
}

// part has a process effect: its deeds are "open NAME", "init NAME" and "close NAME".
type part struct {
	address string
	r       *kernel.Resource
}

func (p part) Init(ctx context.Context) error {
	do := func(op string) error {
		return post(context.WithoutCancel(ctx), p.address+"/part", call{Op: op, Key: p.r.Name()})
	}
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
