package ports

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"
)

const (
	// The range stays clear of the ports of Kubernetes' own components, and of node ports.
	firstNumber, lastNumber = 11000, 29999
	// restTime outlasts the time that proxies take to forget an endpoint.
	restTime = 10 * time.Minute
)

var errNoNumber = errors.New("the manager has no free port; make some applications dedicated")

// numbers hands out the manager's own ports.
type numbers struct {
	host   string
	usable []uint16
	// next starts anywhere, so that a new process is unlikely to pick what the last one released.
	next    int
	held    map[uint16]bool
	resting map[uint16]time.Time
	now     func() time.Time
}

func newNumbers(host string, usable []uint16) *numbers {
	return &numbers{
		host: host, usable: usable, next: rand.IntN(len(usable)), //nolint:gosec // It need not be secret.
		held: map[uint16]bool{}, resting: map[uint16]time.Time{}, now: time.Now,
	}
}

// usableNumbers leaves out the ephemeral range, where an outgoing connection could take a port
// between two boots. If that would leave none, listen copes with a port that is taken.
func usableNumbers(ephemeral string) []uint16 {
	var low, high uint16
	_, _ = fmt.Sscan(ephemeral, &low, &high) // Other systems than Linux start it above our range.
	var all, outside []uint16
	for number := uint16(firstNumber); number <= lastNumber; number++ {
		if all = append(all, number); number < low || number > high {
			outside = append(outside, number)
		}
	}
	if len(outside) == 0 {
		return all
	}
	return outside
}

func ephemeralRange() string {
	text, _ := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range")
	return string(text)
}

// listen opens the port that the caller holds. If it holds none, or another process has taken that
// one, it opens a free port, which the caller holds in its place.
func (n *numbers) listen(held uint16) (*net.TCPListener, uint16, error) {
	if held != 0 {
		if socket, err := n.bind(held); !errors.Is(err, syscall.EADDRINUSE) {
			return socket, held, err
		}
	}
	for range n.usable {
		number := n.usable[n.next]
		n.next = (n.next + 1) % len(n.usable)
		if n.held[number] || n.now().Before(n.resting[number]) {
			continue
		}
		socket, err := n.bind(number)
		if errors.Is(err, syscall.EADDRINUSE) {
			continue
		} else if err != nil {
			return nil, held, err
		}
		n.release(held)
		n.held[number] = true
		delete(n.resting, number)
		return socket, number, nil
	}
	return nil, held, errNoNumber
}

func (n *numbers) bind(number uint16) (*net.TCPListener, error) {
	address, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(n.host, strconv.Itoa(int(number))))
	if err != nil {
		return nil, err
	}
	return net.ListenTCP("tcp", address)
}

// reserve holds a given port, unless it is held already or is not one to hand out.
func (n *numbers) reserve(number uint16) bool {
	if _, usable := slices.BinarySearch(n.usable, number); !usable || n.held[number] {
		return false
	}
	n.held[number] = true
	return true
}

func (n *numbers) release(number uint16) {
	if n.held[number] {
		delete(n.held, number)
		n.resting[number] = n.now().Add(restTime)
	}
}
