package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/internal/workloads"
)

const connections = "32"

// request may have a token, which is sent as a bearer's.
type request struct {
	workloads.Request
	token string
}

type response struct {
	Status int
	Body   any
}

func (r request) send(ctx context.Context, to server) (answer response, err error) {
	sent, err := http.NewRequestWithContext(ctx, r.Method(), "http://"+to.address+r.Path, strings.NewReader(r.Body))
	if err != nil {
		return answer, err
	}
	if r.Body != "" {
		sent.Header.Set("Content-Type", "application/json")
	}
	if r.token != "" {
		sent.Header.Set("Authorization", "Bearer "+r.token)
	}
	got, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Do(sent)
	if err != nil {
		return answer, err
	}
	defer got.Body.Close()
	body, err := io.ReadAll(got.Body)
	if err != nil {
		return answer, err
	}
	if answer.Status = got.StatusCode; answer.Status >= http.StatusMultipleChoices {
		return answer, fmt.Errorf("%s %s: %s: %s", r.Method(), r.Path, got.Status, body)
	}
	return answer, json.Unmarshal(body, &answer.Body)
}

// compare fails unless all the servers answer as ours does.
func (r request) compare(ctx context.Context, servers map[side]server) error {
	answers := map[side]response{}
	for name, s := range servers {
		answer, err := r.send(ctx, s)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		answers[name] = answer
	}
	for name, answer := range answers {
		if !reflect.DeepEqual(answer, answers[ours]) {
			return fmt.Errorf("%s answers %s with\n%v\nand %s with\n%v", name, r.Path, answer, ours, answers[ours])
		}
	}
	return nil
}

// script makes wrk send the body and the token among its arguments, and print counts that need no parsing.
const script = `
function init(args)
  if args[1] ~= "" then
    wrk.method, wrk.body, wrk.headers["Content-Type"] = "POST", args[1], "application/json"
  end
  if args[2] ~= "" then
    wrk.headers["Authorization"] = "Bearer " .. args[2]
  end
end

function done(summary)
  local e = summary.errors
  io.write(string.format("counts %d %d %d\n", summary.requests, summary.duration, e.connect + e.read + e.write + e.status))
end
`

// load returns the requests that a server answers in a second. One that fails is an error.
func (b *benchmark) load(ctx context.Context, r request, to server, length time.Duration) (float64, error) {
	file := filepath.Join(b.dir, "wrk.lua")
	if err := os.WriteFile(file, []byte(script), 0o600); err != nil {
		return 0, err
	}
	output, err := exec.CommandContext(ctx, "wrk", "--threads", "1", "--connections", connections,
		"--duration", fmt.Sprint(int(length.Seconds())), "--script", file, "http://"+to.address+r.Path, "--", r.Body, r.token).CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("wrk: %w\n%s", err, output)
	}
	var requests, microseconds, failures float64
	_, counts, _ := strings.Cut(string(output), "counts")
	if _, err := fmt.Sscan(counts, &requests, &microseconds, &failures); err != nil || failures > 0 {
		return 0, fmt.Errorf("not all requests were answered:\n%s", output)
	}
	return requests / microseconds * 1e6, nil
}
