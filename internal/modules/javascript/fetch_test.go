package javascript_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestFetch(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
		case "/folder/":
			fmt.Fprint(w, r.RequestURI)
		case "/form":
			_, file, err := r.FormFile("f")
			assert.NoError(t, err)
			fmt.Fprint(w, r.FormValue("a"), " ", file.Filename, " ", file.Size)
		default:
			body, _ := io.ReadAll(r.Body)
			w.Header()["Set-Cookie"] = []string{"a=1", "b=2"}
			w.WriteHeader(http.StatusCreated)
			fmt.Fprintf(w, "%s|%s|%s", r.Method, r.Header.Get("Content-Type"), body)
		}
	})
	for body, want := range map[string]string{
		`const r = await fetch(url); return [r.status, r.statusText, r.ok, r.headers.getSetCookie(), await r.text()]`: `[201,"Created",true,["a=1","b=2"],"GET||"]`,
		`const r = await fetch(url + "/moved", { method: "put", body: "é" }); return [r.redirected, await r.text()]`:  `[true,"PUT|text/plain;charset=UTF-8|é"]`,
		`return (await fetch(new URL("/moved", url), { redirect: "manual" })).status`:                                 `307`,
		`return (await fetch(url + "/folder/?a=/")).text()`:                                                           `/folder/?a=/`,
		`return (await fetch(url, { method: "HEAD" })).body === null`:                                                 `true`,
		`return post("/", new URLSearchParams({ a: "b c" }))`:                                                         `POST|application/x-www-form-urlencoded;charset=UTF-8|a=b+c`,
		`return post("/", async function* () { yield Buffer.from("a"); yield "b" }())`:                                `POST||ab`,
		`const f = new FormData(); f.set("a", 1); f.set("f", new Blob(["xy"]), "x.txt"); return post("/form", f)`:     `1 x.txt 2`,
		`return fetch("file:///absent").catch((e) => e.name + ": " + e.message)`:                                      `TypeError: fetch failed: unsupported protocol scheme "file"`,
	} {
		f := started(t, "s", `async function main({ url }) {
			const post = async (path, body) => (await fetch(url + path, { method: "POST", body, duplex: "half" })).text();`+body+`}`)
		assert.Equal(t, want, f.JSON("s", "url", url), body)
	}
}

func TestFetchFollowsRedirects(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s|%s|%s|%s|%s", r.Method, body, r.Header.Get("X-Api-Key"), r.Header.Get("X-Trace"), r.Referer())
	}
	elsewhere := serve(t, echo)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch status, err := strconv.Atoi(r.URL.Path[1:]); {
		case r.URL.Path == "/away":
			http.Redirect(w, r, elsewhere, http.StatusFound)
		case r.URL.Path == "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case err == nil:
			http.Redirect(w, r, "/", status)
		default:
			echo(w, r)
		}
	})
	f := started(t, "s", `async function main({ url, method, streamed, redirect }) {
		const body = streamed ? async function* () { yield "b" }() : "b";
		const options = { method, body, redirect, duplex: "half", headers: { "x-api-key": "k", "x-trace": "t" } };
		return fetch(url, options).then((r) => r.text(), (e) => e.message);
	}`)
	for _, c := range []struct{ method, path, want string }{
		{"PUT", "/301", "PUT|b|k|t|"},
		{"DELETE", "/302", "DELETE|b|k|t|"},
		{"POST", "/302", "GET||k|t|"},
		{"PUT", "/303", "GET||k|t|"},
		{"POST", "/308", "POST|b|k|t|"},
		{"PUT", "/away?key=k", "PUT|b||t|"},
		{"PUT", "/loop", "fetch failed: more than 20 redirects"},
	} {
		assert.Equal(t, c.want, f.Result("s", "url", url+c.path, "method", c.method), c)
	}
	assert.Contains(t, f.Result("s", "url", url+"/307", "method", "PUT", "streamed", true), "only once")
	assert.Contains(t, f.Result("s", "url", url+"/307", "method", "PUT", "redirect", "error"), "unexpected redirect")
}

func TestAScriptMayFetchFromItsOwnApplication(t *testing.T) {
	f := started(t, "s", `async function main({ url }) { return url ? "outer " + await (await fetch(url)).text() : "inner" }`)
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, f.JSON("s")) })
	assert.Equal(t, "outer inner", f.JSON("s", "url", url))
}

// endless serves one chunk and then waits. The channel closes when the client has gone.
func endless(t *testing.T) (string, <-chan struct{}) {
	gone := make(chan struct{})
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "first")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		close(gone)
	}), gone
}

func TestABodyIsStreamedAndItsConnectionReleased(t *testing.T) {
	for body, want := range map[string]string{
		`for await (const chunk of r.body) return new TextDecoder().decode(chunk)`:                   "first",
		`const reader = r.body.getReader(); await reader.read(); await reader.cancel(); return 1`:    "1",
		`const text = r.text(); setTimeout(() => control.abort()); return text.catch((e) => e.name)`: "AbortError",
	} {
		url, gone := endless(t)
		f := started(t, "s", `async function main({ url }) {
			const control = new AbortController(), r = await fetch(url, { signal: control.signal });`+body+`}`)
		assert.Equal(t, want, f.JSON("s", "url", url))
		<-gone
	}
}

func TestUnreadBodiesDoNotPileUp(t *testing.T) {
	var open atomic.Int64
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		open.Add(1)
		defer open.Add(-1)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	f := started(t, "s", `const main = async ({ url }) => (await fetch(url)).status`)
	for range 20 {
		f.Result("s", "url", url)
	}
	// The interpreter's spare stack may still point to the last few.
	require.Eventually(t, func() bool {
		runtime.GC()
		return open.Load() < 5
	}, 10*time.Second, 5*time.Millisecond)
}

func TestCancellationEndsAFetchAndItsRetries(t *testing.T) {
	url, gone := endless(t)
	f := started(t, "s", `async function main() {
		for (;;) try { const r = await fetch("`+url+`"); console.log("reading"); await r.text() } catch {}
	}`)
	ctx, cancel := context.WithCancel(t.Context())
	done := spawn(ctx, f, "s")
	awaitOutput(t, f, "reading\n")
	cancel()
	assert.Equal(t, fault.Cancelled, fault.CodeOf(<-done))
	<-gone
}

type closedNetwork struct{ kernel.Network }

func (closedNetwork) Dial(context.Context, string, string) (net.Conn, error) {
	return nil, errors.New("refused by the host")
}

func TestFetchDialsThroughTheHost(t *testing.T) {
	url := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the server was reached") })
	f := scripts(t, "s", `const main = ({ url }) => fetch(url + "/?token=secret")`)
	f.Host.Network = closedNetwork{}
	f.Start()
	assert.EqualError(t, f.Failure("s", "url", url), "fetch failed: refused by the host")
}
