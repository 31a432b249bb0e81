// Package schema validates values against JSON Schemas, in the dialect that Telo manifests use.
//
// [New] makes a [Schema] of a document, and a [Cache] gives the [Validator] for it. [Validator.Check]
// and [Validator.Apply] report what is wrong as [Violations]. A Schema also converts values:
// [Schema.Accept] reads the parts of an HTTP request, and [Schema.Serialize] shapes a response. Nothing
// here changes the value that it is given.
//
// The kernel validates configurations, inputs and results itself. A module needs this package only for
// a schema that users write in one of its fields; see kernel.Resource.Schema.
//
// # Baked validators
//
// Compiling a JSON Schema is slow, and an application has hundreds. So each is compiled once and
// stored, which is called baking, and later boots only load it.
//
// New rewrites the document and all that it refers to into a canonical form, with its keywords sorted
// and without the x-telo annotations that change no check. The hash of that form is the schema's key.
// If the cache's [Store] has no entry under the key, the library jsonschema/v6 checks the schema and
// resolves its references, and the result is lowered to a graph of plain nodes. Those nodes are all
// that an entry holds, and all that a check reads, so a loaded validator never needs the library. A
// damaged entry is only a miss. Within a process, a [Pool] shares validators with the same key between
// applications.
//
// # References
//
// What a $ref means depends on where it stands: "#" is the nearest schema with an $id, or else the
// document. For a validator, the library resolves that at compile time. Code that reads a schema as it
// is written, such as the compiler's slots or the type checker, uses a [Subschema], which remembers its
// place and follows a reference the same way. Other documents come only from the caller's [Resolver];
// no file or URL is ever loaded.
//
// The same key can be a keyword, the name of a property, or data inside a default. [Reading] tells a
// walk which it is.
//
// # Values that are not known yet
//
// A configuration is checked before its expressions are evaluated. A [value.Pending] may turn out to be
// anything, so a subschema's verdict is yes, no or maybe, and only no is an error. That keeps `not` and
// `oneOf` right, where simply accepting such a value would not.
//
// docs/validators.md has the dialect, the limits and the format of an entry.
package schema
