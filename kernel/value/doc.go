// Package value is the one data model of the runtime. Expressions, validators, modules and JSON all
// work on it directly, so nothing is converted between a request and its response.
//
// A value is an `any` that holds one of:
//
//	nil, bool, string, []byte
//	float64, int64, uint64
//	[]any, *Map
//	time.Time, time.Duration, *URL
//	*Stream, Object
//
// A Go int, a struct or a map[string]any is not a value, so a module must not return one. Build results
// with [MapOf] and [List], or convert with [FromNative]. [Decode] goes the other way, from a value to a
// struct.
//
// # Numbers
//
// A number from outside, as in YAML, JSON, SQL or a script, is a float64, like a number in Telo's
// JavaScript. The exception is a whole number beyond 2^53, which stays an integer so that it loses no
// digits. CEL's own integers are int64. Read any of them with [AsInt] or [AsFloat], and not with a type
// assertion.
//
// # Sharing
//
// A value must not be changed once anyone else can see it, because calls run in parallel and share
// configurations, inputs and results without copying. [Map.Set] is for building a new map; [Map.With]
// and [Rewrite] return changed copies that share the rest.
//
// Sharing also means that a value which is small in memory can be huge as a tree. So the walks and the
// JSON of this package stop at [MaxElements], [MaxDepth] and [MaxBytes]. Call [CheckLimits] before you
// recurse into a value that an expression made.
package value
