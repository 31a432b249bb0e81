package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	providesZone = "x-telo-provides-zone"
	requiresZone = "x-telo-requires-zone"
	violatesZone = "x-telo-violates-zone"

	// maxZoneWork bounds the references that are followed, which grow as resources times zones.
	// The kernel refuses a call outside its zone in any case.
	maxZoneWork = 2_000_000
)

// zoneKey is a zone that a resource must be called in.
type zoneKey struct {
	kind *program.Kind
	// on is the resource that the zone must be open on, such as a connection. It may be nil.
	on *program.Resource
}

// demand is a requirement on its way from the resource that has it up to its callers.
type demand struct {
	zoneKey
	declared *value.Map
	origin   *subject
	// at has been reached from the demand below, which is nil at the origin.
	at    *subject
	below *demand
	// unseen is set once the way has led through something that Telo does not follow.
	unseen bool
}

type zoneVisit struct {
	zoneKey
	at     *subject
	unseen bool
}

// checkZoneRequirements follows each requirement up the calls, until a zone meets it or a caller
// is sure to be outside one.
func (c *checker) checkZoneRequirements() {
	var queue []*demand
	for _, s := range c.checked {
		queue = append(queue, demandsOf(s)...)
	}
	visited := map[zoneVisit]bool{}
	for work := 0; len(queue) > 0 && work < maxZoneWork; queue = queue[1:] {
		d := queue[0]
		if visit := (zoneVisit{d.zoneKey, d.at, d.unseen}); !visited[visit] {
			visited[visit] = true
			c.checkExportedDemand(d)
			for _, ref := range c.referrers[d.at.Resource] {
				work++
				if c.passesUp(d, ref) {
					above := *d
					above.at, above.below, above.unseen = ref.owner, d, d.unseen || !isFollowed(ref)
					queue = append(queue, &above)
				}
			}
		}
	}
}

// isFollowed reports whether Telo knows of the call at a place.
func isFollowed(ref *place) bool {
	caller := ref.owner
	inlineCallee := ref.target().Inline && (ref.stepList != nil || caller.standing&documents == 0)
	return caller.standing&(inStep|inBody) == 0 && !inlineCallee && (!ref.inherited || ref.stepList == nil)
}

func demandsOf(s *subject) []*demand {
	var demands []*demand
	for _, p := range s.places {
		annotation := p.annotation(requiresZone)
		if annotation == nil || (p != s.root && p.parent != s.root) {
			continue
		}
		declared := asMap(annotation)
		if declared == nil {
			declared = value.MapOf("zone", annotation)
		}
		author := authorOf(s.Kind, func(kind *program.Kind) any {
			inherited, _ := slotAt(kind.Slots(), p.path()).Annotation(requiresZone)
			return inherited
		})
		if kind := author.Module.FindKind(declared.Text("zone")); kind != nil {
			key := zoneKey{kind: kind, on: correlate(s.root, asTexts(declared.At("key")), false)}
			demands = append(demands, &demand{zoneKey: key, declared: declared, origin: s, at: s, unseen: author != s.Kind})
		}
	}
	return demands
}

// authorOf returns the ancestor that a kind has an annotation from, in whose module its names count.
func authorOf(kind *program.Kind, annotation func(*program.Kind) any) *program.Kind {
	own := annotation(kind)
	for kind.Parent != nil && isSame(annotation(kind.Parent), own) {
		kind = kind.Parent
	}
	return kind
}

func isSame(a, b any) bool {
	if list, isList := a.([]any); isList {
		other, _ := b.([]any)
		return slices.EqualFunc(list, other, isSame)
	}
	return !isList(b) && a == b
}

func slotAt(slot *program.Slot, path []string) *program.Slot {
	for _, key := range path {
		slot = slot.Field(key)
	}
	return slot
}

// correlate returns the resource behind the first of the pointers that leads to one, through
// references. Telo does not correlate a requirement with a resource of another module.
func correlate(from *place, pointers []string, acrossModules bool) *program.Resource {
	for _, pointer := range pointers {
		var found *program.Resource
		config := from.object()
		for _, key := range segments(pointer) {
			ref, isRef := config.At(key).(*program.Ref)
			found = nil
			if !isRef || ref.Target == nil || (len(ref.Via) > 0 && !acrossModules) {
				break
			}
			found, config = ref.Target, ref.Target.Config
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// providedZone returns the annotation of the slot that opens a zone around a place, in its map form.
func providedZone(p *place) (slot *place, zone *value.Map) {
	slot = p.nearest(providesZone)
	if slot == nil {
		return nil, nil
	}
	annotation := slot.annotation(providesZone)
	zone = asMap(annotation)
	if zone == nil {
		zone = value.MapOf("key", annotation)
	}
	return slot, zone
}

// passesUp reports whether the resource that holds a reference takes on the demand of its target.
func (c *checker) passesUp(d *demand, ref *place) bool {
	const unsatisfied, deferred = "ZONE_REQUIREMENT_UNSATISFIED", "ZONE_REQUIREMENT_DEFERRED"
	caller, call := ref.owner, dispatchAt(ref)
	switch {
	case c.isMet(d, ref) || call.onlyHolds() || call.isComputed():
	case ref.isInOwnRun():
		c.reportDemand(unsatisfied, d, ref, "is a step of a workflow, whose runs start outside every zone")
	case len(call.uses) == 0:
		c.reportDemand(deferred, d, ref, "reaches a slot that declares no use, so only running it will tell")
	case call.selector != nil:
		c.reportDemand(deferred, d, ref, fmt.Sprintf("depends on '%s', which selects no use, so only running it will tell", call.selector))
	case slices.Contains(call.uses, useDetached):
		c.reportDemand(unsatisfied, d, ref, "detaches there, and detached work is guaranteed a fresh context, outside every zone")
	case slices.Contains(call.uses, useInbound):
		c.reportDemand(unsatisfied, d, ref, "is an inbound trigger registration, whose handler is guaranteed a fresh context, outside every zone")
	case !call.only(useCall):
		c.reportDemand(deferred, d, ref, "runs wherever its result is drained, so only running it will tell")
	case caller.Resource == caller.module().Document:
		c.reportDemand(unsatisfied, d, ref, "reaches the application's boot targets, which run outside every zone")
	default:
		return true
	}
	return false
}

func (c *checker) isMet(d *demand, ref *place) bool {
	slot, zone := providedZone(ref)
	if slot == nil || !descends(ref.owner.Kind, d.kind) {
		return false
	}
	if d.on != nil && d.on != correlate(slot.enclosing(), asTexts(zone.At("key")), true) {
		return false
	}
	if missing := without(asTexts(d.declared.At("attributes")), zone.Has); len(missing) > 0 {
		c.reportDemand("ZONE_ATTRIBUTE_MISSING", d, ref,
			fmt.Sprintf("reaches a %s zone that does not declare %s", ref.owner.Kind.QualifiedName(), strings.Join(missing, ", ")))
	}
	return true
}

func (c *checker) reportDemand(code string, d *demand, ref *place, why string) {
	report := c.about(ref.owner, documents|scoped).enforcedIf(!d.unseen && isFollowed(ref) && code != "ZONE_REQUIREMENT_DEFERRED")
	if !report.hasRoom(code) {
		return
	}
	names := []string{ref.owner.Name + "." + ref.String()}
	for step := d; step != nil; step = step.below {
		names = append(names, step.at.Name)
	}
	slices.Reverse(names)
	report.fail(code, ref.position(), "%s, and the path %s %s%s", d, trail(names), why, d.consequence())
}

// checkExportedDemand refuses an export that needs a zone on a resource that importers cannot name.
func (c *checker) checkExportedDemand(d *demand) {
	module := d.at.module()
	exports := func(resource *program.Resource) bool {
		return module.Exports[resource.Name] != nil && module.Exports[resource.Name].Target == resource
	}
	if d.on != nil && module == c.program.Root && exports(d.at.Resource) && !exports(d.on) {
		c.about(d.at, documents).enforcedIf(!d.unseen).fail("ZONE_EXPORT_UNSATISFIABLE", module.Exports[d.at.Name].At,
			"exported resource '%s' leaves a requirement open: %s, which the library does not export%s; export '%s' too, or export a resource that opens the zone",
			d.at.Name, d, d.consequence(), d.on.Name)
	}
}

func (d *demand) String() string {
	text := fmt.Sprintf("%s '%s' requires a %s zone", d.origin.KindName, d.origin.Name, d.kind.QualifiedName())
	if d.on != nil {
		text += fmt.Sprintf(" on %s '%s'", d.on.KindName, d.on.Name)
	}
	return text
}

func (d *demand) consequence() string {
	if reason := d.declared.Text("reason"); reason != "" {
		return " (" + reason + ")"
	}
	return ""
}
