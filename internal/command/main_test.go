package command

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"telo": func() { Main() }, "extended": extended})
}

// extended is a telo with one more module, named by $MODULE and written in module.yaml.
func extended() {
	manifest, _ := os.ReadFile("module.yaml")
	greet := kernel.Stateless(func(_ context.Context, _ *kernel.Resource, inputs struct{ Name string }) (any, error) {
		return value.MapOf("text", "Hello, "+inputs.Name), nil
	})
	Main(kernel.Module{Name: os.Getenv("MODULE"), Manifest: string(manifest), Controllers: map[string]kernel.Controller{"Greet": greet}})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("TELO_CACHE_DIR", env.WorkDir+"/.cache")
			// Otherwise each process sleeps for a second as it exits under the race detector.
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Values["traffic"] = &traffic{}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"fill": fill, "utf16": saveAsUTF16, "await": await, "serve": serve, "registry": registry, "paste": paste,
			"frames": frames, "port": freePort, "replace": replace, "follow": follow, "answers": answers, "load": load,
		},
	})
}

// fill NAME KIB random|text writes a file of that size.
func fill(ts *testscript.TestScript, _ bool, args []string) {
	size, err := strconv.Atoi(args[1])
	ts.Check(err)
	data := bytes.Repeat([]byte("a"), size<<10)
	if args[2] == "random" {
		_, err = rand.Read(data)
		ts.Check(err)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), data, 0o600))
}

// utf16 NAME saves a file again as Windows PowerShell would.
func saveAsUTF16(ts *testscript.TestScript, _ bool, args []string) {
	encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	saved, err := encoder.String(strings.ReplaceAll(ts.ReadFile(args[0]), "\n", "\r\n"))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(saved), 0o600))
}

// await NAME TEXT waits until a file holds the text.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if data, _ := os.ReadFile(ts.MkAbs(args[0])); bytes.Contains(data, []byte(args[1])) {
			return
		}
	}
	ts.Fatalf("%s never held %q", args[0], args[1])
}

// serve FOLDER serves a folder at $SERVER, over TLS that the script's processes trust.
func serve(ts *testscript.TestScript, _ bool, args []string) {
	server := httptest.NewTLSServer(http.FileServer(http.Dir(ts.MkAbs(args[0]))))
	ts.Defer(server.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	ts.Check(os.WriteFile(ts.MkAbs("server.pem"), certificate, 0o600))
	ts.Setenv("SSL_CERT_FILE", ts.MkAbs("server.pem"))
	ts.Setenv("SERVER", server.URL)
}

// port NAME sets a variable to a port that is free.
func freePort(ts *testscript.TestScript, _ bool, args []string) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	ts.Setenv(args[0], strconv.Itoa(socket.Addr().(*net.TCPAddr).Port))
	ts.Check(socket.Close())
}

// replace NAME OLD NEW edits a file in one step, so that a watcher never finds it half written.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]+"~"), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o600))
	ts.Check(os.Rename(ts.MkAbs(args[0]+"~"), ts.MkAbs(args[0])))
}
