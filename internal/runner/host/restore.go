package host

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"time"

	"github.com/telo-operator/telo-operator/internal/runner"
)

const (
	// suspectsWait leaves it to a manager to bring back an application that may have ended the process.
	suspectsWait = 15 * time.Second
	// maxSuspicion is how often an application may do so before only a manager boots it again.
	maxSuspicion = 2
	// restoreBound is how long applications that are still booting keep the pod from being ready.
	restoreBound = time.Minute
)

// Restore boots what was ready when the process last ended, or else the revision in the file that a
// dedicated pod mounts. Call it before a manager can connect.
func (h *Host) Restore(mounted string) {
	var restoring []*boot
	var suspects []string
	names := h.keeper.applications()
	for _, name := range names {
		switch suspicion := len(h.keeper.read(name, suspicionSuffix)); {
		case suspicion == 0:
			restoring = append(restoring, h.restore(name, h.keeper.read(name, revisionSuffix), false)...)
		case suspicion < maxSuspicion || h.options.Dedicated != "":
			suspects = append(suspects, name)
		}
	}
	if data, _ := os.ReadFile(mounted); len(data) > 0 && len(names) == 0 {
		restoring = h.restore(h.options.Dedicated, data, false)
	}
	wasAdmitted := h.keeper.wasAdmitted()
	h.running.Go(func() {
		bound, turn := time.After(restoreBound), time.After(suspectsWait)
		for _, b := range restoring {
			select {
			case <-b.settled:
				continue
			case <-bound:
			}
			break
		}
		if wasAdmitted && h.options.Dedicated == "" {
			h.admit()
		}
		select {
		case <-h.ctx.Done():
		case <-turn:
			h.restoreSuspects(suspects)
		}
	})
}

func (h *Host) restoreSuspects(names []string) {
	for _, name := range names {
		if h.manager.hasMet() {
			return
		}
		for _, b := range h.restore(name, h.keeper.read(name, revisionSuffix), true) {
			<-b.settled
		}
	}
}

// restore returns the boot that it has started, if any. The application is suspected until that has settled.
func (h *Host) restore(name string, data []byte, alone bool) (started []*boot) {
	k, err := decodeKept(data)
	if err != nil {
		h.keeper.complain(name, err)
		return nil
	}
	// Only the manager knows whether it has written files since. On another volume it would start without them.
	if k.Volume != h.options.Location {
		return nil
	}
	assignment := runner.Assignment{Files: k.Files}
	if saved := h.keeper.read(name, assignmentSuffix); saved != nil {
		h.keeper.complain(name, json.Unmarshal(saved, &assignment))
	}
	h.keeper.suspect(name)
	h.with(name, func(a *application) {
		a.assign(assignment)
		a.ports.Hold(k.Ports)
		b := a.start(runner.Boot{
			ID: rand.Text(), Revision: k.Revision, Purpose: runner.Resume, Basis: k.Basis, Archive: k.archive, Records: k.Records, Alone: alone,
		}, k)
		started = append(started, b)
		h.running.Go(func() {
			<-b.settled
			h.keeper.acquit(name)
		})
	})
	return started
}
