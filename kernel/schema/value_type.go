package schema

import (
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// The names that x-telo-type takes.
const (
	BytesType     = "Telo.Bytes"
	DurationType  = "Telo.Duration"
	HostPathType  = "Telo.HostPath"
	StreamType    = "Telo.Stream"
	TCPPortType   = "Telo.TcpPort"
	TimestampType = "Telo.Timestamp"
	UDPPortType   = "Telo.UdpPort"
	Uint64Type    = "Telo.Uint64"
	URLType       = "Telo.Url"
)

// The keywords of the violations that have codes of their own.
const (
	RelativePathKeyword = "hostPath"
	URLKeyword          = "url"
)

// SinceKeyword stands beside x-telo-type in a built-in module, with the version of that module that gave
// the field its type. For older versions the field also takes what its other keywords allow.
const SinceKeyword = "x-telo-since"

// The canonical form keeps a value type's arguments under these keywords.
const (
	entryKeyword  = "x-telo-entry"
	mediaKeyword  = "x-telo-media"
	schemeKeyword = "x-telo-scheme"
)

// valueRules belong to a node whose mode is valueSlot.
type valueRules struct {
	name     string
	nullable bool
	// since is the packed version from which nothing but the type is allowed.
	since uint64
	// entry is what a host path names if it exists: "file", "directory" or "" for either.
	entry string
	// mediaType is what such a file must hold, or "" for anything.
	mediaType string
	// scheme, unless it is nil, judges the scheme of a URL.
	scheme *node
}

// isInstance reports whether the values of a type are Go values that JSON lacks, such as a time.Duration.
// Manifests and requests write those as text.
func isInstance(name string) bool {
	return name == DurationType || name == TimestampType || name == URLType
}

func hasValueRules(name string) bool {
	return isInstance(name) || name == HostPathType || name == Uint64Type
}

// packVersion returns a number that orders versions. No version is the oldest.
func packVersion(version string) uint64 {
	if version == "" {
		return 0
	}
	parsed, err := semver.NewVersion(version)
	if err != nil {
		return 0
	}
	const most = 1<<20 - 1
	return min(parsed.Major(), most)<<40 | min(parsed.Minor(), most)<<20 | min(parsed.Patch(), most)
}

// TypedIn reports whether the x-telo-type of a schema binds a version of its module.
func TypedIn(keywords *value.Map, version string) bool {
	return packVersion(keywords.Text(SinceKeyword)) <= packVersion(version)
}

// read returns the instance that a value from outside stands for, if it is one's plain form.
func (r *valueRules) read(v any) (any, bool) {
	text, isText := v.(string)
	switch r.name {
	case DurationType:
		return ReadDuration(v)
	case TimestampType:
		instant, err := value.ParseTimestamp(text)
		return instant, err == nil
	case URLType:
		if _, isMap := v.(*value.Map); isMap || isText {
			address, err := value.AsURL(v)
			return address, err == nil
		}
	}
	return nil, false
}

// readBytes reads base64url without padding.
func readBytes(v any) (any, bool) {
	text, isText := v.(string)
	data, err := base64.RawURLEncoding.Strict().DecodeString(text)
	return data, isText && err == nil
}

// holds reports whether v is an instance of the type.
func (r *valueRules) holds(v any) bool {
	switch v.(type) {
	case time.Duration:
		return r.name == DurationType
	case time.Time:
		return r.name == TimestampType
	case *value.URL:
		return r.name == URLType
	}
	return false
}

// valueSlot checks a value against a value type, such as Telo.Duration.
func (w *walker) valueSlot(n *node, v any) (any, verdict) {
	rules := n.value
	switch {
	case typeOf(v) == pendingType:
		return v, maybe
	case v == nil && rules.nullable:
		return v, yes
	case w.version < rules.since && !rules.holds(v):
		return w.rules(n, v)
	case !isInstance(rules.name):
		return w.refinement(n, v)
	}
	if w.coerce != noCoercion {
		if instance, ok := rules.read(v); ok {
			v = instance
			w.edits++
		}
	}
	switch {
	case rules.name == URLType:
		return v, w.url(rules, v)
	case !rules.holds(v):
		return v, w.failInstance(rules, v)
	case (n.constant != nil || n.enum != nil) && w.choices(n, v) == no:
		return v, no
	}
	if span, isSpan := v.(time.Duration); isSpan && n.number != nil {
		return v, w.span(n.number, span)
	}
	return v, yes
}

// DurationBounds names the parameters of Telo.Duration.
var DurationBounds = []string{"minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"}

func milliseconds(span time.Duration) float64 { return float64(span) / float64(time.Millisecond) }

// span holds a duration to bounds that count milliseconds.
func (w *walker) span(bounds *numberRules, span time.Duration) verdict {
	result, millis := yes, milliseconds(span)
	refuse := func(keyword, phrase string, bound any) {
		limit, _ := value.AsFloat(bound)
		result = w.failNumber(span, keyword, phrase, time.Duration(limit*float64(time.Millisecond)))
	}
	if bounds.minimum != nil && !ordered(bounds.minimum, millis, 0) {
		refuse("minimum", "must be >= ", bounds.minimum)
	}
	if bounds.above != nil && !ordered(bounds.above, millis, -1) {
		refuse("exclusiveMinimum", "must be > ", bounds.above)
	}
	if bounds.maximum != nil && !ordered(millis, bounds.maximum, 0) {
		refuse("maximum", "must be <= ", bounds.maximum)
	}
	if bounds.below != nil && !ordered(millis, bounds.below, -1) {
		refuse("exclusiveMaximum", "must be < ", bounds.below)
	}
	return result
}

// ReadDuration reads a duration as a manifest writes it: as text, or as whole milliseconds.
func ReadDuration(v any) (time.Duration, bool) {
	if millis, isWhole := value.AsInt(v); isWhole {
		const most = int64(math.MaxInt64 / time.Millisecond)
		return time.Duration(millis) * time.Millisecond, -most <= millis && millis <= most
	}
	text, _ := v.(string)
	span, err := value.ParseDuration(text)
	return span, err == nil
}

// refinement checks a type whose values are plain text or numbers.
func (w *walker) refinement(n *node, v any) (any, verdict) {
	v, result := w.rules(n, v)
	text, isText := v.(string)
	switch {
	case result == no:
	case n.value.name == HostPathType && (!isText || !IsAbsolute(text)):
		result = w.fail(v, RelativePathKeyword,
			"must be an absolute path: use !module-path for a file of the module, or a variable with x-telo-type: Telo.HostPath")
	case n.value.name == Uint64Type:
		if _, fits := value.AsUint(v); !fits {
			result = w.fail(v, valueTypeKeyword, "must be a whole number from 0 to 18446744073709551615, and exact")
		}
	}
	return v, result
}

// url takes text and an object of members too, even from an expression. Apply then builds the URL.
func (w *walker) url(rules *valueRules, v any) verdict {
	for leaf := range value.Leaves(v) {
		if typeOf(leaf) == pendingType {
			return maybe
		}
	}
	text, _ := v.(string)
	w.spend(len(text) / bytesPerStep)
	address, err := value.AsURL(v)
	if err != nil {
		return w.fail(v, URLKeyword, "must be a URL: "+err.Error())
	}
	if rules.scheme == nil || w.probe(rules.scheme, address.Scheme()) != no {
		return yes
	}
	message := "must be a URL with another scheme"
	if choices := choicesOf(rules.scheme); choices != nil {
		message = "must be a URL whose scheme is one of " + show(choices)
	}
	return w.fail(v, URLKeyword, message)
}

func (w *walker) failInstance(rules *valueRules, v any) verdict {
	if !w.explain {
		return no
	}
	noun, example := "duration", "30s, 1h30m or 2d"
	if rules.name == TimestampType {
		noun, example = "timestamp", "2026-01-31T12:00:00Z"
	}
	if _, reads := rules.read(v); reads {
		return w.fail(v, valueTypeKeyword, fmt.Sprintf("must be a %s (got %s): what an expression gives is not converted, so use %[1]s()", noun, value.TypeName(v)))
	}
	return w.failWanting(v, "format", rules.name, fmt.Sprintf("must be a %s, such as %s", noun, example))
}

// lowerValueType makes a node check the value type that its schema names, if that has rules.
func (s subschema) lowerValueType(n *node) {
	name := s.source.Text(valueTypeKeyword)
	if !hasValueRules(name) {
		return
	}
	n.mode = valueSlot
	n.value = &valueRules{
		name: name, since: packVersion(s.source.Text(SinceKeyword)), entry: s.source.Text(entryKeyword), mediaType: s.source.Text(mediaKeyword),
		nullable: s.source.At("nullable") == true || slices.Contains(typeNames(s.source), "null"),
	}
	if s.source.Has(schemeKeyword) {
		n.value.scheme = s.child(s.resolve(s.Location + "/" + schemeKeyword))
	}
	switch {
	case n.types != 0:
	case name == Uint64Type:
		n.declared, n.types = []typeSet{integerType}, integerType
	case name == HostPathType || (n.value.since > 0 && name != DurationType):
		n.declared, n.types = []typeSet{stringType}, stringType
	case n.value.since > 0:
		n.declared, n.types = []typeSet{stringType, numberType}, stringType|numberType
	}
}

// keepValueType copies to the canonical form what a validator needs of a value type.
func keepValueType(given, kept *value.Map, name string) {
	kept.Set(valueTypeKeyword, name)
	_, arguments := ValueType(given)
	if since := given.Text(SinceKeyword); since != "" {
		kept.Set(SinceKeyword, since)
	}
	if entry := arguments.Text("entry"); entry != "" && name == HostPathType {
		kept.Set(entryKeyword, entry)
	}
	if mediaType := arguments.Text("mediaType"); slices.Contains(MediaTypes, mediaType) && name == HostPathType {
		kept.Set(mediaKeyword, mediaType)
	}
	for _, keyword := range DurationBounds {
		if bound, reads := ReadDuration(arguments.At(keyword)); reads && name == DurationType {
			kept.Set(keyword, milliseconds(bound))
		}
	}
	if scheme := arguments.Map("scheme"); scheme != nil && name == URLType {
		kept.Set(schemeKeyword, scheme)
	}
}

// offersInstance reports whether a branch of a union is an instance type. A `type: string` beside that
// union says only how a variable is written.
func offersInstance(keywords *value.Map) bool {
	return slices.ContainsFunc(slices.Concat(keywords.List("anyOf"), keywords.List("oneOf")), func(branch any) bool {
		object, _ := branch.(*value.Map)
		name, _ := ValueType(object)
		return isInstance(name)
	})
}

// AsText returns a schema as a client reads it, to whom an instance is text.
func AsText(keywords *value.Map) *value.Map {
	name, _ := ValueType(keywords)
	plain := map[string]*value.Map{
		BytesType:     value.MapOf("type", "string", "contentEncoding", "base64url"),
		DurationType:  value.MapOf("type", "string"),
		HostPathType:  value.MapOf("type", "string"),
		TimestampType: value.MapOf("type", "string", "format", "date-time"),
		Uint64Type:    value.MapOf("type", "integer"),
		URLType:       value.MapOf("type", "string", "format", "uri"),
	}[name]
	if plain == nil {
		return keywords
	}
	if slices.Contains(typeNames(keywords), "null") {
		plain.Set("type", []any{plain.At("type"), "null"})
	}
	return keywords.Without(valueTypeKeyword, "x-telo-binary").Merge(plain)
}
