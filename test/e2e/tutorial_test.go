//go:build e2e

package e2e

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/testenv"
)

// A tutorialBlock is a fenced block of docs/tutorial.md. A comment before it, such as
// <!-- test: edit telo.yaml -->, says what the reader does with it:
//
//	(none)            runs the commands, which succeed
//	fails             runs them, and they exit with 1
//	repeat            runs them until they print what the page shows, which takes a moment
//	background        leaves them running in another terminal
//	skip              nothing: they install what the test has built, or need a cluster with nodes
//	excerpt FILE      finds the text in the file
//	append FILE       adds the text at its end
//	insert FILE LINE  adds the text under that line
//	edit FILE         applies the diff
type tutorialBlock struct {
	action, file, line, text string
	// output is the text block that follows, if there is one.
	output string
}

var tutorialFence = regexp.MustCompile("(?ms)(?:^<!-- test: (\\w+) ?(\\S*) ?(\\S*) -->\n)?^```(\\w*)\n(.*?)^```$")

func tutorialBlocks(t *testing.T, page string) (blocks []tutorialBlock) {
	for _, match := range tutorialFence.FindAllStringSubmatch(page, -1) {
		action, file, line, language, text := match[1], match[2], match[3], match[4], match[5]
		if language == "text" {
			blocks[len(blocks)-1].output = text
			continue
		}
		require.True(t, language == "sh" || action != "", "the test does not know what to do with:\n%s", text)
		blocks = append(blocks, tutorialBlock{action: action, file: file, line: line, text: text})
	}
	require.NotEmpty(t, blocks)
	return blocks
}

// shows reports whether the page shows what was printed. An ellipsis stands for any text, and
// columns may have any width.
func (b tutorialBlock) shows(printed string) bool {
	normalize := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	pattern := strings.ReplaceAll(regexp.QuoteMeta(normalize(b.output)), "…", ".*")
	return b.output == "" || regexp.MustCompile("^"+pattern+"$").MatchString(normalize(printed))
}

// reader follows the tutorial. Its variables and its folder last from one block to the next, as in a terminal.
type reader struct {
	*testing.T
	env    []string
	folder string
}

func (r *reader) shell(script string, args ...string) *exec.Cmd {
	shell := exec.CommandContext(r.Context(), "bash", slices.Concat([]string{"-aeuo", "pipefail", "-c", script, "bash"}, args)...)
	shell.Dir, shell.Env = r.folder, r.env
	return shell
}

func (r *reader) run(commands string) (printed string, status int) {
	state := filepath.Join(r.TempDir(), "env")
	shell := r.shell(`trap 'env -0 >"$1"' EXIT`+"\n"+commands, state)
	output, err := shell.CombinedOutput()
	require.NotNil(r, shell.ProcessState, "bash did not start: %v", err)
	env, err := os.ReadFile(state)
	require.NoError(r, err)
	r.env = strings.Split(strings.TrimSuffix(string(env), "\x00"), "\x00")
	for _, variable := range r.env {
		if folder, found := strings.CutPrefix(variable, "PWD="); found {
			r.folder = folder
		}
	}
	return string(output), shell.ProcessState.ExitCode()
}

// expect runs a block, and again until the deadline while it does not do what the page says.
func (r *reader) expect(block tutorialBlock, wantStatus int, deadline time.Time) {
	for {
		printed, status := r.run(block.text)
		if status == wantStatus && block.shows(printed) {
			return
		}
		require.True(r, time.Now().Before(deadline), "%s\nexits with %d, and prints:\n%s\nThe page shows:\n%s", block.text, status, printed, block.output)
		time.Sleep(4 * pause)
	}
}

// background leaves a command running until the test ends, and then presses Ctrl-C.
func (r *reader) background(command string) {
	var output strings.Builder
	shell := r.shell("exec " + command)
	shell.Stdout, shell.Stderr = &output, &output
	shell.Cancel = func() error { return shell.Process.Signal(syscall.SIGINT) }
	shell.WaitDelay = patience
	require.NoError(r, shell.Start())
	r.Cleanup(func() {
		_ = shell.Wait() // It only reports that the test has ended.
		if r.Failed() {
			r.Logf("%sprinted:\n%s", command, &output)
		}
	})
}

func (r *reader) read(file string) string {
	text, err := os.ReadFile(filepath.Join(r.folder, file))
	require.NoError(r, err)
	return string(text)
}

// edit applies a diff, whose unchanged and removed lines must name one place in the file.
func (r *reader) edit(file, diff string) {
	var before, after strings.Builder
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before.WriteString(line[1:])
		}
		if line[0] != '-' {
			after.WriteString(line[1:])
		}
	}
	r.replace(file, before.String(), after.String())
}

func (r *reader) replace(file, before, after string) {
	text := r.read(file)
	require.Equal(r, 1, strings.Count(text, before), "the places in %s that have:\n%s", file, before)
	r.write(file, strings.Replace(text, before, after, 1))
}

func (r *reader) write(file, text string) {
	require.NoError(r, os.WriteFile(filepath.Join(r.folder, file), []byte(text), 0o600))
}

func (r *reader) follow(block tutorialBlock) {
	switch block.action {
	case "":
		r.expect(block, 0, time.Now())
	case "fails":
		r.expect(block, 1, time.Now())
	case "repeat":
		r.expect(block, 0, time.Now().Add(patience))
	case "background":
		r.background(block.text)
	case "append":
		r.write(block.file, r.read(block.file)+block.text)
	case "insert":
		r.replace(block.file, block.line+"\n", block.line+"\n"+block.text)
	case "edit":
		r.edit(block.file, block.text)
	case "excerpt":
		assert.Contains(r, r.read(block.file), block.text)
	default:
		require.Equal(r, "skip", block.action)
	}
}

// tutorialPath has what the reader installs, and the cluster's kubectl.
func tutorialPath(t *testing.T) string {
	plugins := t.TempDir()
	// It links faster without debugging information.
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-w", "-o", plugins, projectPath("cmd/kubectl-telo"))
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	curl, err := testenv.Tool("curl")
	require.NoError(t, err)
	folders := []string{filepath.Dir(cluster.Telo(t)), plugins, cluster.Assets, curl, os.Getenv("PATH")}
	return strings.Join(folders, string(filepath.ListSeparator))
}

// freePortFrom looks below the range of ephemeral ports, so that no other test is given the port
// before the reader comes to use it.
func freePortFrom(t *testing.T, first int) string {
	for number := first; number < first+100; number++ {
		port := strconv.Itoa(number)
		if listener, err := net.Listen("tcp", ":"+port); err == nil {
			require.NoError(t, listener.Close())
			return port
		}
	}
	require.FailNow(t, "no port is free")
	return ""
}

func TestTheTutorialAsItIsWritten(t *testing.T) {
	path := tutorialPath(t)
	own := cluster.Another(t)
	own.StartManager(t, "--state-dir", t.TempDir())

	// The page's two local ports may be taken on this machine. Nothing else differs from what a reader types.
	port, testPort := freePortFrom(t, 17100), freePortFrom(t, 17200)
	page, err := os.ReadFile(projectPath("docs/tutorial.md"))
	require.NoError(t, err)

	r := &reader{T: t, folder: t.TempDir(), env: append(own.KubectlCommand(t.Context()).Env,
		"PATH="+path, "PORT="+port, "TEST_PORT="+testPort, "TELO_CACHE_DIR="+t.TempDir(), "no_proxy=localhost,127.0.0.1")}
	for _, block := range tutorialBlocks(t, strings.ReplaceAll(string(page), "localhost:8080", "localhost:"+port)) {
		r.follow(block)
	}
}
