package analysis

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
)

const zoneInvalid = "ZONE_ANNOTATION_INVALID"

func (a annotation) checkProvides() {
	switch node := a.Value; {
	case node.Value() == true || isPointer(node.Text()):
	case node.Shape != manifest.Map:
		a.fail(zoneInvalid, a.At, "%s takes true, a JSON Pointer to a field such as '/connection', or an object with that as 'key' beside the zone's attributes", a)
	default:
		a.checkZoneKeys(node.Get("key"))
		a.checkAttributes(node.Without("key"))
		if node.Get("atomic").Text() != "" && node.Get(noSuspend) == nil {
			a.fail("ZONE_ATTRIBUTE_INCOMPLETE", node.Locate("atomic"), "%s declares 'atomic' without '%s', which it requires; give that a reason of its own", a, noSuspend)
		}
	}
}

func (a annotation) checkViolates() {
	if a.Value.Shape != manifest.Map {
		a.fail(zoneInvalid, a.At, "%s takes a map from zone attributes to the reason why the kind cannot honour each", a)
	}
	a.checkAttributes(a.Value)
}

func (a annotation) checkRequires(module *program.Module) {
	node, zone := a.Value, a.Value
	if node.Shape == manifest.Map {
		zone = node.Get("zone")
	}
	switch name := zone.Text(); {
	case name == "":
		a.fail(zoneInvalid, a.At, "%s declares no 'zone': name the kind that provides it, as in Self.Transaction", a)
	case isUnknownKind(module, name):
		a.fail("ZONE_PROVIDER_UNRESOLVED", zone.At, "%s: '%s' names no kind; write Alias.Kind, or Self.Kind for one of this module", a, name)
	}
	for _, field := range node.Entries() {
		switch known := []string{"zone", "key", "reason", "attributes"}; {
		case !slices.Contains(known, field.Key):
			a.fail(zoneInvalid, field.At, "%s declares an unknown property '%s'%s", a, field.Key, fault.Hint(field.Key, known))
		case field.Key == "reason" && field.Value.Value() != "" && field.Value.Text() == "":
			a.fail(zoneInvalid, field.At, "%s: 'reason' must be text", a)
		case field.Key == "key" && len(field.Value.Items) == 0:
			a.checkZoneKeys(field.Value)
		case field.Key == "key":
			a.checkZoneKeys(field.Value.Items...)
		case field.Key == "attributes" && len(field.Value.Items) == 0:
			a.fail(zoneInvalid, field.At, "%s: 'attributes' takes a list of one or more zone attributes", a)
		}
	}
	for _, name := range node.Get("attributes").Elements() {
		a.checkAttributeName(name.Text(), name.At)
	}
}

func (a annotation) checkZoneKeys(keys ...*manifest.Node) {
	for _, key := range keys {
		if key != nil && !isPointer(key.Text()) {
			a.fail(zoneInvalid, key.At, "%s: the correlation key '%s' is not a JSON Pointer to a field, such as '/connection'", a, key.Text())
		}
	}
}

func (a annotation) checkAttributes(attributes *manifest.Node) {
	for _, field := range attributes.Entries() {
		if a.checkAttributeName(field.Key, field.At) && field.Value.Text() == "" {
			a.fail(zoneInvalid, field.At, "%s: the value of '%s' must be a sentence that gives the reason, which diagnostics quote", a, field.Key)
		}
	}
}

func (a annotation) checkAttributeName(name string, at fault.Position) bool {
	known := zoneAttributes()
	if !slices.Contains(known, name) {
		a.fixedBy(fault.Nearest(name, known)).fail("ZONE_ATTRIBUTE_UNKNOWN", at, "%s: '%s' is not a zone attribute (those are %s)%s", a, name, quoted(known), fault.Hint(name, known))
	}
	return slices.Contains(known, name)
}
