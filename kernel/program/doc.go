// Package program is the compiler. It turns manifests into a [Program], which never changes, so any
// number of boots can share it.
//
// Most callers get a Program from kernel.Runtime.Compile, which adds the static analysis to what
// [Compiler.Compile] does. A module's author meets this package through [Resource], in a kernel.Check,
// and through [Type].
//
// # What a program holds
//
// A Program is a list of modules: the application, and the libraries that it imports. A [Module] has
// kinds, types, inputs and a [Block] of resources. A [Resource] here is only a declaration; the running
// thing is a kernel.Resource. Its Config is an ordinary value, except for four special leaves:
//
//   - *[Expr] is a compiled expression.
//   - *[Ref] is a resolved reference to another resource.
//   - *[Scope] is a block of resources that live for one call.
//   - *[Type] is a resolved type.
//
// # Slots
//
// What a piece of YAML means depends on where it stands. A map with `kind` is an inline resource in one
// field, and plain data in another. A kind says which in its JSON Schema, with annotations such as
// x-telo-ref and x-telo-eval, and those may be hidden behind $ref, allOf or anyOf. The compiler
// resolves all that once for each kind, into a tree of [Slot] values that has the shape of the
// configuration. Lowering, migrations and the static analysis then walk a resource and its slots side
// by side, and so agree with each other.
//
// # Stages
//
// Imports are compiled before their importer, and a built-in module once for the whole process. Within
// a module the compiler
//
//   - expands !if and !switch, and applies the migrations of the libraries;
//   - declares every name, so that the order of documents does not matter;
//   - resolves each kind's ancestry and schema, and builds its slots;
//   - lowers each resource, which means that it turns its YAML nodes into a Config;
//   - resolves references and types;
//   - finds each resource's dependencies, and reports cycles;
//   - validates each Config against its kind's schema.
//
// A problem does not stop it. It adds a diagnostic and goes on, so one run reports all that is wrong.
// Limits on size and effort keep a hostile manifest from taking long.
//
// # Configurations
//
// A manifest may choose between resources by one of the application's inputs. A program knows no
// environment, so such manifests are compiled once for each combination of values that matters. Each
// combination is a configuration, and its program is a variant; see Program.Variants. All of them are
// checked, and a boot takes the one that its environment selects. A kind whose body chooses or repeats
// is expanded for each of its instances. Nothing at run time knows of these tags.
//
// # Versions
//
// One compiler reads many versions of Telo's language, and one implementation serves many versions of a
// module. Each difference in behaviour is a [Change]. [Module.Speaks] tells whether a module's language
// has one, and [Resource.Follows] whether an import's pinned version does.
package program
