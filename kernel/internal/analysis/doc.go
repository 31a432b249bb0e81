// Package analysis finds the mistakes in a compiled program that would otherwise show at run time.
//
// [Check] indexes the program first. Each resource becomes a subject, and each value in its
// configuration a place, which knows its slot. Most checks then look at one subject or one place: the
// types of its expressions, the kinds that it refers to, the inputs of its calls, the errors that it
// must catch, and the rules of its kind. A few follow the whole program, such as the flow of requests
// into SQL (flow.go), and zones.
//
// # Errors and warnings
//
// These checks see further than Telo's do, into scopes, bodies and libraries. A manifest that Telo
// accepts and that can run must not be refused for that. So each check says whether Telo would have
// seen the problem too, which mostly depends on where the resource is declared; see standing and
// reporter. The code's entry in the table of package fault then decides: some codes are always errors,
// some always warnings, and the tolerable ones are errors only where Telo reports them.
// docs/diagnostics.md lists them all.
//
// A check passes over what the compiler has already reported, so that one mistake gives one message.
package analysis
