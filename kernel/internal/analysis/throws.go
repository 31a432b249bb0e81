package analysis

import (
	"maps"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// maxThrown bounds the codes that are tracked for one resource, since each caller copies them.
const maxThrown = 200

// thrown is what a call can fail with. Both a missing and a surplus code make an error of a
// `catches` list, so this finds exactly the codes that Telo finds.
type thrown struct {
	// codes holds the schema of each code's data, or nil.
	codes map[string]*manifest.Node
	// relayed holds the codes of a body that a resource such as a transaction calls. A `catches` list may
	// name them, and need not: Telo does not look into such a body.
	relayed map[string]*manifest.Node
	// unbounded is set if there may be other codes, and untracked if nothing can be said.
	unbounded, untracked bool
	// plain is set if a failure without a code of its own is possible.
	plain bool
}

// thrownKey has the module that asks, because a library's insides are known only to itself.
type thrownKey struct {
	resource *program.Resource
	from     *program.Module
}

func (t *thrown) add(other *thrown) {
	t.unbounded, t.untracked, t.plain = t.unbounded || other.unbounded, t.untracked || other.untracked, t.plain || other.plain
	t.untracked = t.untracked || max(len(t.codes), len(other.codes)) > maxThrown
	if !t.untracked {
		for code, data := range other.codes {
			t.addCode(code, data)
		}
	}
	t.addRelayed(other.relayed)
}

func (t *thrown) addRelayed(codes map[string]*manifest.Node) {
	t.untracked = t.untracked || max(len(t.relayed), len(codes)) > maxThrown
	if t.untracked || len(codes) == 0 {
		return
	}
	if t.relayed == nil {
		t.relayed = map[string]*manifest.Node{}
	}
	maps.Copy(t.relayed, codes)
}

// possible returns all the codes that a `catches` list may name.
func (t *thrown) possible() map[string]*manifest.Node {
	all := map[string]*manifest.Node{}
	maps.Copy(all, t.relayed)
	maps.Copy(all, t.codes)
	return all
}

func (t *thrown) addCode(code string, data *manifest.Node) {
	if t.codes == nil {
		t.codes = map[string]*manifest.Node{}
	}
	if t.codes[code] == nil {
		t.codes[code] = data
	}
}

// addDeclared adds a code of a resource's kind. A built-in kind marks with x-telo-since the codes that
// its module declares only from some version on, so that an import of an older one need not catch them.
func (t *thrown) addDeclared(code manifest.Field, resource *program.Resource) {
	data, since := code.Value.Get("data"), code.Value.Get("x-telo-since").Text()
	if since == "" || resource.Kind.Module.Builtin == nil || resource.Follows(program.Since(since)) {
		t.addCode(code.Key, data)
	} else {
		t.addRelayed(map[string]*manifest.Node{code.Key: data})
	}
}

func throwsFlag(kind *program.Kind, flag string) bool {
	return kind.Node.Get("throws").Get(flag).Value() == true
}

func declaredCodes(kind *program.Kind) []manifest.Field {
	return kind.Node.Get("throws").Get("codes").Entries()
}

// thrownBy returns what a resource throws, as seen from a module.
func (c *checker) thrownBy(resource *program.Resource, from *program.Module) *thrown {
	s, key := c.subjects[resource], thrownKey{resource, from}
	if s == nil || s.Given != nil || c.broken[s.Name] || len(declaredCodes(s.Kind)) > maxThrown {
		return &thrown{untracked: true}
	}
	return c.thrown.get(key, func() *thrown {
		// A recursive call adds nothing.
		c.thrown.set(key, &thrown{})
		result := &thrown{unbounded: throwsFlag(s.Kind, "passthrough")}
		for _, code := range declaredCodes(s.Kind) {
			result.addDeclared(code, s.Resource)
		}
		switch {
		case !throwsFlag(s.Kind, "inherit"):
			c.relayBodies(result, s, from)
		case !c.hasSteps(s.Kind):
			c.relayCalls(result, s, from)
		case s.standing&(inStep|scoped) != 0:
			result.unbounded = true
			// Telo gives up on steps that are written in place. Their codes can be named all the same.
			result.addRelayed(c.thrownBySteps(s, from).possible())
		default:
			result.add(c.thrownBySteps(s, from))
		}
		return result
	})
}

// relayBodies adds the codes of what a resource calls and waits for.
func (c *checker) relayBodies(result *thrown, s *subject, from *program.Module) {
	for _, key := range s.Config.Keys() {
		if field := s.root.at(key); field.target() != nil && slices.Contains(dispatchAt(field).uses, "call") {
			result.addRelayed(c.thrownBy(field.target(), from).possible())
		}
	}
}

// relayCalls adds the codes of all that a kind without steps inherits from, such as the sources of a stream.
// From the version that a built-in kind names in x-telo-since, they must be caught as the target's own must.
func (c *checker) relayCalls(result *thrown, s *subject, from *program.Module) {
	since := s.Kind.Node.Get("throws").Get("x-telo-since").Text()
	passesOn := since != "" && s.Kind.Module.Builtin != nil && s.Follows(program.Since(since))
	for _, p := range s.places {
		if p.target() == nil || !isCalled(p.slot) {
			continue
		}
		if called := c.thrownBy(p.target(), from); passesOn {
			result.add(&thrown{codes: called.codes, relayed: called.relayed, untracked: called.untracked || called.unbounded})
		} else {
			result.addRelayed(called.possible())
		}
	}
}

func (c *checker) hasSteps(kind *program.Kind) bool {
	return slices.ContainsFunc(kind.Slots().All(), func(slot *program.Slot) bool { return slot.Steps })
}

// isCalled tells a slot whose target's failure reaches the caller of the resource, or the reader of its stream.
func isCalled(slot *program.Slot) bool {
	return slices.ContainsFunc(refAnnotations(slot), func(annotation *value.Map) bool {
		uses := asTexts(annotation.At("use"))
		return slices.Contains(uses, "call") || slices.Contains(uses, "trigger.consumer")
	})
}

func (c *checker) thrownBySteps(s *subject, from *program.Module) *thrown {
	result := &thrown{}
	for _, key := range s.Config.Keys() {
		if list := s.root.at(key); list.stepList == list {
			stepThrows{c, from, fieldsOfSteps(list).invoke, nil}.addList(result, list.value)
		}
	}
	// Telo came to count a sequence's targets only later, so their codes may be named, and need not.
	for _, target := range s.root.at("targets").items() {
		if target.target() != nil {
			result.addRelayed(c.thrownBy(target.target(), from).possible())
		}
	}
	return result
}

// stepThrows adds up what steps throw.
type stepThrows struct {
	*checker
	from   *program.Module
	invoke string
	// caught is what `error` may be, inside a `catch`.
	caught *thrown
}

func (w stepThrows) addList(result *thrown, steps any) {
	list, _ := steps.([]any)
	for _, step := range list {
		w.addStep(result, asMap(step))
	}
}

func (w stepThrows) addStep(result *thrown, step *value.Map) {
	switch {
	case step.Has(w.invoke):
		result.plain = true
		w.addCall(result, step)
	case step.Map("throw") != nil:
		w.addCode(result, step.Map("throw").At("code"))
	case step.Has("rethrow") && w.caught != nil:
		result.add(w.caught)
	case step.Has("catch"):
		handler := w
		handler.caught = &thrown{}
		w.addList(handler.caught, step.At("try"))
		result.unbounded = result.unbounded || handler.caught.unbounded
		handler.addList(result, step.At("catch"))
		w.addList(result, step.At("finally"))
	default:
		for _, key := range []string{"try", "finally", "then", "else", "elseif", "do", "default"} {
			w.addList(result, step.At(key))
		}
		for _, steps := range step.Map("cases").Values() {
			w.addList(result, steps)
		}
	}
}

func (w stepThrows) addCall(result *thrown, step *value.Map) {
	ref, isRef := step.At(w.invoke).(*program.Ref)
	if !isRef {
		return
	}
	switch target := w.subjects[ref.Target]; {
	case target != nil && target.standing == private && target.module() != w.from:
	case target != nil && throwsFlag(target.Kind, "passthrough"):
		w.addCode(result, step.Map("inputs").At("code"))
	default:
		result.add(w.thrownBy(ref.Target, w.from))
	}
}

// addCode adds a code that is written out, or that of the error in hand.
func (w stepThrows) addCode(result *thrown, code any) {
	if e := soleExpression(code); e != nil {
		if constant, isConstant := e.Constant(); isConstant {
			code = constant
		}
	}
	switch {
	case asText(code) != "":
		result.addCode(asText(code), nil)
	case w.caught != nil && slices.Equal(chainOf(code), []string{"error", "code"}):
		result.add(&thrown{codes: w.caught.codes, relayed: w.caught.relayed, untracked: w.caught.untracked})
		if w.caught.plain {
			result.addCode(fault.Internal, nil)
		}
	default:
		result.unbounded = true
	}
}
