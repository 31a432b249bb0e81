package children

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/pki"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// inherited are the variables that a child gets. The manager's others may hold its credentials.
var inherited = []string{"TMPDIR", "TZ", "ZONEINFO", "SSL_CERT_FILE", "SSL_CERT_DIR", "GODEBUG", "GOGC", "GORACE", "GOMAXPROCS"}

// home is the folder of one runner.
type home string

// child is a process that this manager has started, or has taken over.
type child struct {
	pid     int
	address string
	process *os.Process
	// how is set before ended is closed. It completes "its runner …".
	ended chan struct{}
	how   string
}

func (c *child) signal(signal os.Signal) {
	select {
	case <-c.ended:
	default:
		_ = c.process.Signal(signal) // It may have ended just now.
	}
}

func (c *child) stop(patience time.Duration) {
	c.signal(syscall.SIGTERM)
	select {
	case <-c.ended:
	case <-time.After(patience):
		c.signal(syscall.SIGKILL)
		<-c.ended
	}
}

func (h home) lockFile() string { return filepath.Join(string(h), "lock") }

func (h home) remove() { _ = os.RemoveAll(string(h)) } // What is left is in a folder for temporary files.

// check refuses a folder of another user's, who could read the key, and choose which process is signalled.
func (h home) check() error {
	info, err := os.Lstat(string(h))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if stat, known := info.Sys().(*syscall.Stat_t); !known || int(stat.Uid) != os.Geteuid() {
		return fmt.Errorf("%s belongs to another user", h)
	}
	return nil
}

func (h home) certify(authority *pki.Authority, key fleet.Key) error {
	files, err := authority.Issue(key.ServerName())
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(string(h), 0o700), h.check()); err != nil {
		return err
	}
	for name, data := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(string(h), name), data, 0o600))
	}
	return err
}

// find returns the process that holds the lock, or nil.
func (h home) find() (*child, error) {
	if err := h.check(); err != nil {
		return nil, err
	}
	lock, err := os.Open(h.lockFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil //nolint:nilnil // Absence is an ordinary answer here.
	} else if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errors.Join(err, lock.Close())
	}
	c := &child{ended: make(chan struct{}), how: "ended"}
	if _, err = fmt.Fscan(lock, &c.pid, &c.address); err == nil {
		c.process, err = os.FindProcess(c.pid)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot read %s: %w", h.lockFile(), err), lock.Close())
	}
	go func() {
		defer close(c.ended)
		defer lock.Close()
		// This fails if the process is ending, and has removed its folder.
		if held, err := os.OpenFile(filepath.Join(string(h), runner.HeldFile), os.O_CREATE|os.O_RDONLY, 0o600); err == nil {
			defer held.Close()
			share(held)
		}
		share(lock)
	}()
	return c, nil
}

// share waits for a shared lock on a file.
func share(file *os.File) {
	for errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH), syscall.EINTR) {
		continue
	}
}

// start hands the process its control socket, so that the address is known at once, and the lock.
func (h home) start(options Options, arguments []string) (*child, error) {
	// A new file, since a process that is being forked may hold the old one's lock for a moment.
	_ = os.Remove(h.lockFile())
	lock, err := os.OpenFile(h.lockFile(), os.O_CREATE|os.O_EXCL|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	own := []string{"--child", "--bind=127.0.0.1", "--certificates=" + string(h), "--outlast=" + options.Outlast.String()}
	command := exec.Command(options.Command[0], slices.Concat(options.Command[1:], own, arguments)...) //nolint:gosec // The administrator chose it.
	command.Stdout, command.Stderr, command.ExtraFiles = options.Output, options.Output, []*os.File{socket, lock}
	// In a group of its own, it hears of Ctrl-C from the manager, once that has stopped deciding.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !slices.Contains(inherited, name)
	})
	// The child sees the end of this pipe when the manager is gone, however that came about.
	lifeline, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	c := &child{pid: command.Process.Pid, address: listener.Addr().String(), process: command.Process, ended: make(chan struct{})}
	go c.await(command, lifeline)
	_, _ = fmt.Fprintln(lock, c.pid, c.address) // Without it, the next manager reports that it cannot take over.
	return c, nil
}

func (c *child) await(command *exec.Cmd, lifeline io.Closer) {
	defer close(c.ended)
	defer lifeline.Close()
	_ = command.Wait() // ProcessState has the outcome.
	c.how = "ended (" + command.ProcessState.String() + ")"
}
