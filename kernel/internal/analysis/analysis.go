package analysis

import (
	"cmp"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

// checker is the state of one call of Check.
type checker struct {
	program     *program.Program
	validators  *schema.Cache
	moduleCheck func(*program.Resource) error
	findings

	// subjects holds every resource whose kind resolved, and checked those that the passes visit.
	subjects map[*program.Resource]*subject
	checked  []*subject
	// referrers holds the places that refer to each resource.
	referrers map[*program.Resource][]*place
	// importers holds the imports of each library.
	importers  map[*program.Module][]*subject
	kindsByID  map[string]*program.Kind
	types      typeIndex
	usedBodies map[*program.Body]bool

	globals     memo[*program.Module, *globals]
	selves      memo[*program.Kind, expr.Type]
	bindings    memo[*program.Kind, bindingSites]
	contracts   memo[*program.Type, contract]
	anchors     memo[string, *schema.Validator]
	catchLists  memo[*program.Slot, []string]
	implemented memo[*program.Kind, []string]
	thrown      memo[thrownKey, *thrown]
	driven      memo[*subject, *thrown]
	coverages   memo[*subject, coverage]
	observed    memo[observedKey, bool]
	rules       memo[rulesKey, []*rule]
	// effort counts the work on expressions that does not grow with their text.
	effort     int
	ruleBudget *expr.Budget
	// rulesSpent is set once the budget is used up.
	rulesSpent bool
	// exercised says of each rule with a resource whether it had anything to apply to.
	exercised map[*rule]bool
}

// Check returns the problems of a program, which may be incomplete after errors of the compiler.
// moduleCheck makes the check that a resource's own module has for it.
func Check(compiled *program.Program, validators *schema.Cache, moduleCheck func(*program.Resource) error) fault.Diagnostics {
	c := newChecker(compiled, validators)
	c.moduleCheck = moduleCheck
	for _, module := range compiled.Modules {
		if c.checks(module) {
			c.checkModule(module)
		}
	}
	for _, s := range c.checked {
		if !c.full() {
			c.checkResource(s)
		}
	}
	c.checkFlow()
	c.checkRulesExercised()
	c.checkZoneRequirements()
	c.checkZoneRegions()
	c.checkReplayedZones()
	c.checkVersions()
	c.checkOpenNeeds()
	c.checkUnused()
	c.checkSketches()
	return c.diagnostics
}

func newChecker(compiled *program.Program, validators *schema.Cache) *checker {
	c := &checker{
		program: compiled, validators: validators, findings: newFindings(compiled.Diagnostics),
		subjects: map[*program.Resource]*subject{}, referrers: map[*program.Resource][]*place{},
		importers: map[*program.Module][]*subject{}, usedBodies: compiled.UsedBodies(),
		kindsByID: map[string]*program.Kind{}, exercised: map[*rule]bool{}, ruleBudget: expr.NewBudget(maxRuleWork, maxRuleBytes),
	}
	for _, module := range compiled.Modules {
		for _, kind := range module.Kinds {
			c.kindsByID[kind.ID] = cmp.Or(kind.Origin, kind)
		}
		c.addSubjects(module)
	}
	c.types = c.indexTypes()
	return c
}

// checks leaves out the built-in modules that a program imports: their own tests check them.
func (c *checker) checks(module *program.Module) bool {
	return module.Builtin == nil || module == c.program.Root
}

func (c *checker) checkModule(module *program.Module) {
	c.checkModuleNames(module)
	c.checkModuleMetadata(module)
	c.checkRequires(module)
	c.checkRestrictions(module)
	c.checkNeeds(module)
	c.checkDefaults(module)
	c.checkInputTypes(module)
	c.checkTypes(module)
	c.checkSpanMarks(module)
	for _, kind := range module.Kinds {
		c.checkDefinition(kind)
		c.checkAnnotations(kind)
		c.checkKindMetadata(kind)
		c.checkDeclaredDisplays(kind)
	}
}

func (c *checker) checkResource(s *subject) {
	c.checkNames(s)
	c.checkValueTypesIn(s)
	c.checkController(s)
	c.checkImportInputs(s)
	c.checkSupplied(s)
	c.checkFunction(s)
	c.checkChildInputs(s)
	c.checkSharedLibrary(s)
	c.checkFulfilment(s)
	c.checkCatalog(s)
	c.checkWithModule(s)
	c.checkExpressions(s)
	c.checkBindings(s)
	c.checkOwnContract(s)
	c.checkLogging(s)
	c.checkRules(s)
	for _, p := range s.places {
		c.checkReference(p)
		c.checkSupply(p)
		c.checkStepForm(p)
		c.checkCall(p)
		c.checkValueType(p)
		c.checkHostPath(p)
		c.checkDependentSchema(p)
		c.checkOutcomes(p)
	}
}

// memo computes a value once for each key. The zero memo is ready to use.
type memo[K comparable, V any] struct{ known map[K]V }

func (m *memo[K, V]) get(key K, compute func() V) V {
	v, found := m.known[key]
	if !found {
		v = compute()
		m.set(key, v)
	}
	return v
}

func (m *memo[K, V]) set(key K, v V) {
	if m.known == nil {
		m.known = map[K]V{}
	}
	m.known[key] = v
}
