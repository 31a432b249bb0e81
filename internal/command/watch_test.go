package command

import (
	"context"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// follow NAME TEXT waits until a log holds the text, and takes all up to there out of what later calls see.
// The text before it must hold none of the further arguments.
func follow(ts *testscript.TestScript, _ bool, args []string) {
	seen := ts.Getenv("SEEN")
	var log []byte
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		log, _ = os.ReadFile(ts.MkAbs(args[0]))
		before, _, found := strings.Cut(strings.TrimPrefix(string(log), seen), args[1])
		if found && slices.ContainsFunc(args[2:], func(unwanted string) bool { return strings.Contains(before, unwanted) }) {
			ts.Fatalf("the log has one of %q:\n%s", args[2:], before)
		}
		if found {
			ts.Setenv("SEEN", seen+before+args[1])
			return
		}
	}
	ts.Fatalf("%s never came to %q:\n%s", args[0], args[1], log)
}

// get uses a new connection, since those are what a takeover could refuse.
func get(port string) string {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute}
	response, err := client.Get("http://127.0.0.1:" + port)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

// answers TEXT checks what the server at $PORT says.
func answers(ts *testscript.TestScript, _ bool, args []string) {
	if got := get(ts.Getenv("PORT")); got != args[0] {
		ts.Fatalf("the server answers %q", got)
	}
}

// traffic is a script's client, which asks without end.
type traffic struct {
	stop    context.CancelFunc
	answers chan []string
}

// load start|stop asks the server at $PORT all the while. In the end it prints the answers, without repeats.
func load(ts *testscript.TestScript, _ bool, args []string) {
	client := ts.Value("traffic").(*traffic)
	if args[0] == "stop" {
		client.stop()
		_, err := io.WriteString(ts.Stdout(), strings.Join(<-client.answers, "\n")+"\n")
		ts.Check(err)
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	ts.Defer(cancel)
	*client = traffic{stop: cancel, answers: make(chan []string, 1)}
	port := ts.Getenv("PORT")
	go func() {
		var all []string
		for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
			all = append(all, get(port))
		}
		client.answers <- slices.Compact(append(all, get(port)))
	}()
}
