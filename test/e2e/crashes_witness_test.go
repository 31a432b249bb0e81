//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// witness is the outside world of a crashFleet: each step and each job calls it. It also strikes the
// processes, when a seeded share of the work is done, so that the faults fall within the work however fast
// the machine is.
type witness struct {
	workers *crashFleet
	total   workCount
	journal crashJournal

	mu     sync.Mutex
	random *rand.Rand
	// calls holds those of each step and job, in the order of their arrival.
	calls  map[string][]witnessedCall
	serial int
	begun  workCount
	// faults holds those that are yet to be dealt.
	faults []processFault
	// unavailable has the processes that were ever struck. It is true while they are frozen, and once they are doomed.
	unavailable map[int]bool
	// expired has the runs whose lease was ended.
	expired map[string]bool
}

type workCount struct{ steps, jobs int }

type witnessedCall struct {
	// ID is the step's or the job's own. Run is empty for a job.
	ID, Run                 string
	Step, Previous, Attempt int

	process, serial int
	// afterFault is set if the process or the run had been struck before the call came in.
	afterFault bool
	// needless is set if the journal had the answer to an earlier call of the step when this one came in.
	needless bool
}

type faultKind int

const (
	// killInStep strikes a process while a step awaits its answer, so it is certain to cut one off.
	killInStep faultKind = iota
	// killSoon strikes a process up to 50 ms after it has called from a job, whatever it is doing by then.
	killSoon
	// freeze stops a process in a step until another has run that step. Then it goes on, with claims that are void.
	freeze
	// expire ends a run's lease in the journal, as a jump of its clock would, and answers the step once another
	// worker has it. A frozen worker gives up by its own clock; this one is stopped by nothing but the journal.
	expire
)

type processFault struct {
	kind faultKind
	// after is how many steps have begun when it is due, or for killSoon how many jobs.
	after int
}

func newWitness(workers *crashFleet, journal crashJournal, total workCount, faults map[faultKind]int, seed uint64) *witness {
	w := &witness{
		workers: workers, journal: journal, total: total, random: rand.New(rand.NewPCG(seed, 0)),
		calls: map[string][]witnessedCall{}, unavailable: map[int]bool{}, expired: map[string]bool{},
	}
	for _, kind := range slices.Sorted(maps.Keys(faults)) {
		among := total.steps
		if kind == killSoon {
			among = total.jobs
		}
		for range faults[kind] {
			w.faults = append(w.faults, processFault{kind: kind, after: w.random.IntN(among * 3 / 4)})
		}
	}
	return w
}

func (w *witness) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	var call witnessedCall
	_, err := fmt.Sscan(strings.Split(request.URL.Path, "/")[1], &call.process)
	if err != nil || json.NewDecoder(request.Body).Decode(&call) != nil {
		// The process died while it was sending.
		http.Error(response, "incomplete call", http.StatusBadRequest)
		return
	}
	serial, beforeAnswer := w.note(call)
	beforeAnswer()
	response.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(response, `{"step":%d,"serial":%d,"receipt":%q}`, call.Step, serial, receipt(serial))
}

// receipt is a text by which the answer to a call can be found in the journal.
func receipt(serial int) string { return fmt.Sprintf("receipt-%d-", serial) }

// note keeps a call, and returns what has to happen before it is answered.
func (w *witness) note(call witnessedCall) (serial int, beforeAnswer func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	isJob := call.Run == ""
	name, begun := stepName(call.Run, call.Step), &w.begun.steps
	if isJob {
		name, begun = call.ID, &w.begun.jobs
	}
	if len(w.calls[name]) == 0 {
		*begun++
	}
	w.serial++
	unavailable, everStruck := w.unavailable[call.process]
	call.serial, call.afterFault = w.serial, everStruck || w.expired[call.Run]
	call.needless = !isJob && slices.ContainsFunc(w.calls[name], func(earlier witnessedCall) bool {
		return w.journal.holds(call.Run, receipt(earlier.serial))
	})
	w.calls[name] = append(w.calls[name], call)

	delay := time.Duration(w.random.Int64N(int64(50 * time.Millisecond)))
	due := slices.IndexFunc(w.faults, func(fault processFault) bool {
		return (fault.kind == killSoon) == isJob && fault.after < *begun
	})
	if due < 0 {
		return call.serial, func() { time.Sleep(delay / 5) }
	}
	if unavailable {
		// The work must not run out while the fault waits for a process that can take it.
		return call.serial, func() { time.Sleep(time.Second) }
	}
	kind := w.faults[due].kind
	w.faults = slices.Delete(w.faults, due, due+1)
	if kind == expire {
		w.expired[call.Run] = true
	} else {
		w.unavailable[call.process] = true
	}
	return call.serial, map[faultKind]func(){
		killInStep: func() { w.workers.replace(call.process) },
		killSoon:   func() { time.AfterFunc(delay, func() { w.workers.replace(call.process) }) },
		freeze:     func() { w.freeze(call) },
		expire:     func() { w.awaitTakeover(call, func() { w.journal.endLease(call.Run) }) },
	}[kind]
}

func (w *witness) freeze(call witnessedCall) {
	victim := w.workers.member(call.process)
	victim.Signal(syscall.SIGSTOP)
	go func() {
		w.awaitTakeover(call, func() {})
		w.mu.Lock()
		defer w.mu.Unlock()
		victim.Signal(syscall.SIGCONT)
		w.unavailable[call.process] = false
	}()
}

// awaitTakeover waits until the call's step is called again. It gives up after a while, since all the other
// processes may be frozen too.
func (w *witness) awaitTakeover(call witnessedCall, meanwhile func()) {
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		w.mu.Lock()
		calls := w.calls[stepName(call.Run, call.Step)]
		w.mu.Unlock()
		if calls[len(calls)-1].serial > call.serial {
			return
		}
		meanwhile()
	}
}

// awaitAll waits until every step and job has been called, for as long as that makes progress.
func (w *witness) awaitAll() error {
	for done, progressed := (workCount{}), time.Now(); done != w.total; time.Sleep(pause) {
		w.mu.Lock()
		if w.begun != done {
			done, progressed = w.begun, time.Now()
		}
		w.mu.Unlock()
		if err := w.workers.check(); err != nil {
			return err
		}
		if time.Since(progressed) > patience {
			return fmt.Errorf("%+v of %+v have begun, and then no more", done, w.total)
		}
	}
	return nil
}
