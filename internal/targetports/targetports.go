// Package targetports gives out the ports of runners. Siblings may all want 8080, and a pod's ports
// cannot change, so each port of a Service leads to a number that is the application's alone.
package targetports

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telo-operator/telo-operator/internal/runner"
)

const (
	// The range stays clear of the ports of Kubernetes' own components, of node ports, and of those that
	// Linux gives to outgoing connections.
	firstNumber, lastNumber = 11000, 29999
	// restTime outlasts the time that proxies take to forget an endpoint.
	restTime = 2 * time.Minute
	// maxHeld bounds the numbers of one application, those that rest included.
	maxHeld = 256
)

var errNoNumber = errors.New("the runner has no free port")

// Table is safe for concurrent use.
type Table struct {
	// machine is set for child processes, which share this machine's ports with everything on it.
	// Pods have a set of ports for each namespace.
	machine bool
	usable  []int32
	now     func() time.Time

	mu sync.Mutex
	// owners go by namespace, or all by "" on a machine.
	owners map[string]map[int32]*lease
	leases map[types.NamespacedName][]*lease
	next   int
	swept  time.Time
}

// lease is one number of one application's.
type lease struct {
	port, number int32
	// restsUntil is zero while it is in use. Only its last owner may have it back before then.
	restsUntil time.Time
}

// ForPods returns a table that gives out the declared number if it is free in the namespace.
func ForPods() *Table { return newTable(false, "") }

// ForMachine returns a table for runners that listen on this machine's loopback.
func ForMachine() *Table {
	ephemeral, _ := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range")
	t := newTable(true, string(ephemeral))
	// Starting anywhere makes it unlikely that two managers on one machine pick the same.
	t.next = rand.IntN(len(t.usable)) //nolint:gosec // It need not be secret.
	return t
}

// newTable leaves out the ephemeral range, where an outgoing connection could take a port between two
// boots. If that would leave none, a runner copes with a port that is taken.
func newTable(machine bool, ephemeral string) *Table {
	t := &Table{machine: machine, now: time.Now, owners: map[string]map[int32]*lease{}, leases: map[types.NamespacedName][]*lease{}}
	var low, high int32
	_, _ = fmt.Sscan(ephemeral, &low, &high) // Other systems than Linux start it above our range.
	for number := int32(firstNumber); number <= lastNumber; number++ {
		if number < low || number > high || low <= firstNumber && high >= lastNumber {
			t.usable = append(t.usable, number)
		}
	}
	return t
}

func (t *Table) scope(app types.NamespacedName) string {
	if t.machine {
		return ""
	}
	return app.Namespace
}

// Choose returns the number for a port of an application: the one that it has or had, unless that
// turned out to be taken.
func (t *Table) Choose(app types.NamespacedName, wanted runner.PortWanted) (int32, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sweep()
	for _, held := range t.leases[app] {
		switch {
		case held.port != wanted.Port:
		case held.number != wanted.Taken:
			held.restsUntil = time.Time{}
			return held.number, nil
		default:
			held.port, held.restsUntil = 0, t.now().Add(restTime)
		}
	}
	if !t.machine && wanted.Port != wanted.Taken && t.take(app, wanted.Port, wanted.Port) {
		return wanted.Port, nil
	}
	for range t.usable {
		number := t.usable[t.next]
		t.next = (t.next + 1) % len(t.usable)
		if t.take(app, wanted.Port, number) {
			return number, nil
		}
	}
	return 0, errNoNumber
}

func (t *Table) take(app types.NamespacedName, port, number int32) bool {
	const firstEphemeral = 32768
	scope := t.scope(app)
	reserved := number < 1 || number >= firstEphemeral && t.machine || number == runner.ProbePort || number == runner.ControlPort
	if reserved || t.owners[scope][number] != nil || len(t.leases[app]) >= maxHeld {
		return false
	}
	if t.owners[scope] == nil {
		t.owners[scope] = map[int32]*lease{}
	}
	held := &lease{port: port, number: number}
	t.owners[scope][number], t.leases[app] = held, append(t.leases[app], held)
	return true
}

// Keep makes these the ports of an application, as far as they are free, and lets its others rest.
func (t *Table) Keep(app types.NamespacedName, ports []runner.Port) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sweep()
	for _, held := range t.leases[app] {
		switch at := slices.IndexFunc(ports, func(p runner.Port) bool { return p.Target == held.number }); {
		case at >= 0:
			held.port, held.restsUntil = ports[at].Port, time.Time{}
		case slices.ContainsFunc(ports, func(p runner.Port) bool { return p.Port == held.port }):
			held.port, held.restsUntil = 0, t.now().Add(restTime)
		case held.restsUntil.IsZero():
			held.restsUntil = t.now().Add(restTime)
		}
	}
	for _, port := range ports {
		t.take(app, port.Port, port.Target)
	}
}

// sweep frees the numbers that have rested, now and then.
func (t *Table) sweep() {
	now := t.now()
	if now.Sub(t.swept) < restTime/10 {
		return
	}
	t.swept = now
	for app, leases := range t.leases {
		scope := t.scope(app)
		t.leases[app] = slices.DeleteFunc(leases, func(held *lease) bool {
			rested := !held.restsUntil.IsZero() && now.After(held.restsUntil)
			if rested {
				delete(t.owners[scope], held.number)
			}
			return rested
		})
		if len(t.leases[app]) == 0 {
			delete(t.leases, app)
		}
		if len(t.owners[scope]) == 0 {
			delete(t.owners, scope)
		}
	}
}
