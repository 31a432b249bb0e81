package analysis

import (
	"cmp"
	"math"
	"time"

	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	attributeViolated = "ZONE_ATTRIBUTE_VIOLATED"
	noSuspend         = "noSuspend"
	// suspendingWait is the backoff from which Telo counts a retry as suspending its run.
	suspendingWait = 30 * time.Second
)

func zoneAttributes() []string { return []string{"atomic", "idempotent", noSuspend, "replayed"} }

// region is the inside of a zone that promises an attribute.
type region struct {
	slot              *place
	attribute, reason string
	// unseen is set once the way in has led through something that Telo does not follow.
	unseen bool
}

// checkZoneRegions follows the calls down from each zone, to what cannot keep its promises.
func (c *checker) checkZoneRegions() {
	for _, attribute := range zoneAttributes() {
		visited := map[*subject]bool{}
		for _, s := range c.checked {
			for _, p := range s.places {
				if reason := asMap(p.annotation(providesZone)).Text(attribute); reason != "" {
					inside := region{slot: p, attribute: attribute, reason: reason, unseen: p.inherited || s.standing&(documents|scoped) == 0}
					p.walk(func(p *place) { c.enterRegion(inside, p, visited) })
				}
			}
		}
	}
}

func (c *checker) enterRegion(inside region, p *place, visited map[*subject]bool) {
	if inside.attribute == noSuspend && p.isStep() && longestBackoff(p.object().Map("retry")) >= suspendingWait {
		c.about(p.owner, documents|scoped).enforcedIf(!inside.unseen).fail(attributeViolated, p.at("retry").position(),
			"step '%s' may wait %s or more between attempts, and %s; shorten the backoff, or retry the region as a whole", p.object().Text("name"), suspendingWait, inside)
	}
	callee := c.subjects[p.target()]
	if callee == nil || visited[callee] {
		return
	}
	if call := dispatchAt(p); !call.only(useCall) || call.selector != nil {
		return
	}
	visited[callee] = true
	inside.unseen = inside.unseen || !isFollowed(p) || callee.standing == private
	if why := callee.Kind.Document.Map(violatesZone).Text(inside.attribute); why != "" {
		c.about(callee, documents|scoped).enforcedIf(!inside.unseen && callee.Kind.Node.Get("schema").Get(violatesZone) != nil).fail(attributeViolated, callee.At,
			"%s '%s' %s, and cannot honour it: %s", callee.KindName, callee.Name, inside, why)
	}
	for _, below := range callee.places {
		if !below.isInOwnRun() {
			c.enterRegion(inside, below, visited)
		}
	}
}

// isInOwnRun reports whether the place lies in the steps of a workflow. A call only starts those, so
// they run outside the caller's zones.
func (p *place) isInOwnRun() bool {
	zone := p.nearest(providesZone)
	return zone != nil && asMap(zone.annotation(providesZone)).Has("replayed")
}

func (r region) String() string {
	provider := r.slot.owner
	return "is inside a " + provider.KindName + " '" + provider.Name + "' region that declares '" + r.attribute + "' (" + r.reason + ")"
}

// longestBackoff returns the last wait of a retry policy that is written out, or zero.
func longestBackoff(retry *value.Map) time.Duration {
	var policy struct {
		Attempts, Factor              float64
		InitialDelay, Delay, MaxDelay *time.Duration
	}
	if retry == nil || value.Decode(retry, &policy) != nil || policy.Attempts < 1 {
		return 0
	}
	first, longest := *cmp.Or(policy.InitialDelay, policy.Delay, new(250*time.Millisecond)), *cmp.Or(policy.MaxDelay, new(32*time.Second))
	if first == 0 {
		return 0
	}
	return time.Duration(min(float64(first)*math.Pow(cmp.Or(policy.Factor, 2), policy.Attempts-1), float64(longest)))
}
