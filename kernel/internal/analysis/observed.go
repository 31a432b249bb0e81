package analysis

import (
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/program"
)

// statusRead is a chain of fields that reads the observed state of a resource.
type statusRead struct {
	chain  []string
	source *program.Resource
}

// statusReads finds resources.<name>.status and resources.<Alias>.<name>.status in an expression.
func statusReads(e *program.Expr) []statusRead {
	if !strings.Contains(e.Source, "status") {
		return nil
	}
	var reads []statusRead
	for _, chain := range e.Reads() {
		if len(chain) < 3 || chain[0] != "resources" {
			continue
		}
		source, rest := e.Block.Lookup(chain[1]), chain[2:]
		if source != nil && source.Import != nil && source.Import.Exports[rest[0]] != nil {
			source, rest = source.Import.Exports[rest[0]].Target, rest[1:]
		}
		if source != nil && source.Kind != nil && source.Kind.Status != nil && len(rest) > 0 && rest[0] == "status" {
			reads = append(reads, statusRead{chain: chain, source: source})
		}
	}
	return reads
}

// checkStatusReads reports whether the expression can have all the observed state that it reads.
func (c *checker) checkStatusReads(p *place, e *program.Expr) bool {
	for _, read := range statusReads(e) {
		name, chain := read.source.Name, strings.Join(read.chain, ".")
		switch {
		case p.isSettledAtStartup() && p.owner.Block.Parent == nil:
			// The resources of a scope are created later, when others may have started.
			c.about(p.owner, documents|exported).fail("OBSERVED_STATE_IN_STARTUP_FIELD", e.At,
				"'%s' is resolved once at startup, and '%s' reports '%s' only after it has started; read it in a step or a handler", p, name, chain)
			return false
		case !c.canStart(read.source):
			c.about(p.owner, documents|inStep|scoped).fail("OBSERVED_STATE_NEVER_RUN", e.At,
				"'%s' reports '%s' only while it runs, and nothing starts it; add '!ref %[1]s' to a `targets:` list, or invoke it from a step", name, chain)
			return false
		}
	}
	return true
}

// canStart is true for what a library exports or borrows, since an importer may start it.
func (c *checker) canStart(resource *program.Resource) bool {
	if exported := c.program.Root.Exports[resource.Name]; exported != nil && exported.Target == resource {
		return true
	}
	if resource.Given != nil {
		return true
	}
	s := c.subjects[resource]
	if s.started == nil {
		s.started = new(slices.ContainsFunc(c.referrers[resource], func(p *place) bool { return !dispatchAt(p).onlyHolds() }))
	}
	return *s.started
}
