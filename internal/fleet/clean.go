package fleet

import (
	"net/netip"
	"regexp"
	"slices"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/internal/text"
)

// Bounds on one application in one process.
const (
	maxBoots   = 64
	maxPorts   = 128
	maxEffects = effects.MaxRecords
	// itemCost is charged for each item of a list, beside its texts.
	itemCost = 256
)

var (
	idForm       = regexp.MustCompile(`^[A-Za-z0-9][-A-Za-z0-9_.]{0,127}$`)
	portNameForm = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)

	purposes = []runner.Purpose{runner.Update, runner.Rollback, runner.Resume}
	phases   = []runner.Phase{runner.Queued, runner.Compiling, runner.Initializing, runner.RunningTargets, runner.Ready, runner.Failed, runner.Invalid}
	states   = []string{"Initialized", "Running", "Completed", "Waiting", "Deferred", "Failed", "Withheld"}
	healths  = []runner.Health{runner.Unexamined, runner.Impaired, runner.Unready, runner.Broken}
	reasons  = []string{
		runner.InvalidSpec, runner.InvalidManifest, runner.SourceUnavailable, runner.InitFailed,
		runner.Waiting, runner.Withheld, runner.TargetFailed, runner.LedgerUnavailable,
	}
)

// IsID reports whether a runner's name for something is fit to be stored.
func IsID(id string) bool { return idForm.MatchString(id) }

// cleaner cuts a runner's texts to size and takes their control characters out. It adds up what is
// left, and notes anything that no honest runner would send.
type cleaner struct {
	size    int
	invalid bool
}

func (c *cleaner) text(field *string, limit int) {
	*field = text.Printable(*field, limit)
	c.size += len(*field)
}

func (c *cleaner) require(holds bool) { c.invalid = c.invalid || !holds }

// clean returns the memory that a report takes afterwards.
func clean(report *runner.Report) (size int, _ error) {
	var c cleaner
	c.require(len(report.Boots) <= maxBoots && len(report.Working) <= maxBoots && len(report.Assignment.Peers) <= maxReplicas)
	for i := range report.Boots {
		c.boot(&report.Boots[i])
	}
	for _, work := range report.Working {
		c.require(IsID(work))
	}
	for _, peer := range report.Assignment.Peers {
		address, err := netip.ParseAddr(peer)
		c.require(err == nil && address.Zone() == "")
	}
	c.ports(report.Ports)
	c.ports(report.Assignment.Ports)
	c.text(&report.Assignment.Files.Location, text.MaxMessage)
	if c.invalid {
		return 0, misconduct("its report on the application " + report.App + " is not valid")
	}
	return c.size, nil
}

func (c *cleaner) ports(ports []runner.Port) {
	const highest = 65535
	c.require(len(ports) <= maxPorts)
	for _, port := range ports {
		c.size += itemCost
		c.require(portNameForm.MatchString(port.Name) && port.Port > 0 && port.Port <= highest && port.Target > 0 && port.Target <= highest)
	}
}

func (c *cleaner) boot(boot *runner.BootReport) {
	c.size += 2 * itemCost
	c.require(IsID(boot.ID) && IsID(boot.Revision) && slices.Contains(purposes, boot.Purpose) && slices.Contains(phases, boot.Phase))
	c.require(boot.Stop >= 0 && boot.Stop <= runner.Abandon && boot.Tries >= 0 && boot.Passes >= 0 && len(boot.Declared) <= maxEffects)
	c.require(boot.Problem != nil || boot.Phase != runner.Failed && boot.Phase != runner.Invalid)
	c.text(&boot.Basis, text.MaxName)
	c.text(&boot.WroteFiles, text.MaxMessage)
	c.text(&boot.Deferred, text.MaxCondition)
	if boot.Problem != nil {
		c.require(slices.Contains(reasons, boot.Problem.Reason))
		c.text(&boot.Problem.Message, text.MaxCondition)
	}
	boot.Resources, boot.Warnings = c.resources(boot.Resources), c.warnings(boot.Warnings)
	boot.Refusals = slices.Clone(text.First(boot.Refusals))
	for i := range boot.Refusals {
		refusal := &boot.Refusals[i]
		c.size += itemCost
		for _, field := range []*string{&refusal.Resource, &refusal.Location, &refusal.Reason} {
			c.text(field, text.MaxName)
		}
		c.text(&refusal.Message, text.MaxMessage)
	}
	boot.Ailments = slices.Clone(text.First(boot.Ailments))
	for i := range boot.Ailments {
		c.size += itemCost / 2
		c.require(slices.Contains(healths, boot.Ailments[i].Health))
		c.text(&boot.Ailments[i].Message, text.MaxMessage)
	}
	c.outputs(boot.Outputs)
	for i := range boot.Declared {
		boot.Declared[i] = c.declaration(boot.Declared[i])
	}
}

func (c *cleaner) resources(resources []runner.Resource) []runner.Resource {
	resources = slices.Clone(text.First(resources))
	for i := range resources {
		r := &resources[i]
		c.size += itemCost / 2
		c.require(slices.Contains(states, r.State))
		for _, field := range []*string{&r.Name, &r.Kind, &r.Code, &r.BlockedBy, &r.Location} {
			c.text(field, text.MaxName)
		}
		c.text(&r.Message, text.MaxMessage)
	}
	return resources
}

func (c *cleaner) warnings(warnings []string) []string {
	warnings = slices.Clone(text.First(warnings))
	for i := range warnings {
		c.text(&warnings[i], text.MaxMessage)
	}
	return warnings
}

// declaration keeps the fields of a record that are the manifest's to say.
func (c *cleaner) declaration(record effects.Record) effects.Record {
	kept := effects.Record{
		ID: record.ID, Resource: record.Resource, Description: record.Description, Needs: record.Needs, Group: record.Group,
		Address: record.Address, Retain: record.Retain, SelfContained: record.SelfContained,
	}
	c.size += itemCost
	c.require(IsID(kept.ID) && (kept.Group == "" || IsID(kept.Group)))
	for _, need := range kept.Needs {
		c.size += len(need)
		c.require(IsID(need))
	}
	for _, field := range []*string{&kept.Resource, &kept.Description, &kept.Address} {
		c.text(field, text.MaxMessage)
	}
	return kept
}

// Declaration returns the part of a record that a runner may set, or fails if that is not valid.
func Declaration(record effects.Record) (effects.Record, error) {
	var c cleaner
	kept := c.declaration(record)
	if c.invalid {
		return kept, Refusal("the record is not valid")
	}
	return kept, nil
}

// JobResult returns a runner's result as it may be stored and shown, or fails if it is not valid.
func JobResult(result runner.JobResult) (runner.JobResult, error) {
	var c cleaner
	c.text(&result.Failure, text.MaxMessage)
	result.Resources, result.Warnings = c.resources(result.Resources), c.warnings(result.Warnings)
	if c.invalid {
		return result, Refusal("the result is not valid")
	}
	return result, nil
}
