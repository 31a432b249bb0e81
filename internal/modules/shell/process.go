package shell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os/exec"
	"sync"
	"syscall"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

var errTimedOut = errors.New("the command timed out")

// inputDelay is how long a command that has exited may leave its input unread in a child's hands.
const inputDelay = time.Second

// chunkBytes is the most that one chunk of output holds.
const chunkBytes = 32 << 10

// signalledCode plus the number of a signal is what shells report for a program that it has killed.
const signalledCode = 128

// emitter takes a piece of "stdout" or "stderr". It may be called for both at once, and holds the
// program back while it blocks.
type emitter func(ctx context.Context, source, chunk string) error

type exit struct {
	code int
	// signal names what killed the program, if anything did.
	signal string
}

// run runs a command until it has exited and closed its output. Its whole process group is killed then,
// or as soon as the call is cancelled, its time is up or the host is torn down.
func (h *localHost) run(ctx context.Context, c command, emit emitter) (exit, error) {
	defer h.running.Take()()
	if h.lifetime.Err() != nil {
		return exit{}, errTornDown
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(h.lifetime, func() { stop(errTornDown) })()
	if c.TimeoutMs > 0 {
		limit := time.Duration(min(c.TimeoutMs, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond
		defer time.AfterFunc(limit, func() { stop(fmt.Errorf("%w after %dms", errTimedOut, c.TimeoutMs)) }).Stop()
	}
	child, err := h.prepare(ctx, c)
	if err != nil {
		return exit{}, err
	}
	log := h.resource.Logger().With("process.command_line", c.String())
	log.DebugContext(ctx, "Running command", "process.executable.name", child.Args[0], "process.working_directory", child.Dir)
	outputs, err := start(child)
	if err != nil {
		return exit{}, err
	}
	var reading sync.WaitGroup
	for source, output := range outputs {
		reading.Go(func() {
			if err := forward(ctx, source, output, emit); err != nil {
				stop(err)
			}
		})
	}
	reading.Wait()
	err = child.Wait()
	killGroup(child)
	if ctx.Err() != nil {
		return exit{}, context.Cause(ctx)
	} else if child.ProcessState == nil {
		return exit{}, err
	}
	if status, _ := child.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return exit{code: signalledCode + int(status.Signal()), signal: unix.SignalName(status.Signal())}, nil
	}
	code := child.ProcessState.ExitCode()
	if code == 0 {
		log.DebugContext(ctx, "Command exited", "process.exit.code", code)
	} else {
		log.InfoContext(ctx, "Command exited non-zero", "process.exit.code", code)
	}
	return exit{code: code}, nil
}

func start(child *exec.Cmd) (map[string]io.Reader, error) {
	stdout, err := child.StdoutPipe()
	if err != nil {
		return nil, err
	}
	stderr, err := child.StderrPipe()
	if err != nil {
		return nil, err
	}
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	child.WaitDelay = inputDelay
	child.Cancel = func() error {
		killGroup(child)
		// A process that has left the group may still hold the other ends.
		return errors.Join(stdout.Close(), stderr.Close())
	}
	if err = child.Start(); isMissing(err) {
		return nil, fmt.Errorf("the program or its folder was not found: %w", err)
	}
	return map[string]io.Reader{"stdout": stdout, "stderr": stderr}, err
}

func isMissing(err error) bool {
	return errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist)
}

func killGroup(child *exec.Cmd) {
	_ = syscall.Kill(-child.Process.Pid, syscall.SIGKILL) // It fails when nothing is left to kill.
}

// forward emits output in chunks that never split a character.
func forward(ctx context.Context, source string, output io.Reader, emit emitter) error {
	chunks := bufio.NewScanner(output)
	chunks.Buffer(make([]byte, chunkBytes), chunkBytes)
	chunks.Split(wholeCharacters)
	for chunks.Scan() {
		if err := emit(ctx, source, chunks.Text()); err != nil {
			return err
		}
	}
	return chunks.Err()
}

// wholeCharacters is a bufio.SplitFunc that takes all there is, but for a character whose end is yet to come.
func wholeCharacters(data []byte, atEOF bool) (advance int, token []byte, err error) {
	end := len(data)
	for start := max(0, len(data)-utf8.UTFMax+1); start < end && !atEOF; start++ {
		if !utf8.FullRune(data[start:]) {
			end = start
		}
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

// textOrBytes gives output that is not UTF-8 as bytes, since text would lose some of it.
func textOrBytes(output string) any {
	if utf8.ValidString(output) {
		return output
	}
	return []byte(output)
}
