package analysis

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const rootSupplyRequired = "NEED_ROOT_SUPPLY_REQUIRED"

// aboutNeeds reports what stops the boot, so it counts in a fetched library too.
func (c *checker) aboutNeeds(module *program.Module) reporter {
	return c.reporterIn(module, module.Document.KindName, module.Name)
}

func (c *checker) checkNeeds(module *program.Module) {
	for _, given := range slices.Concat(module.Needs, module.Borrowed) {
		c.aboutModule(module).checkValueName("input name", given.Name, given.At)
	}
	for _, need := range module.Needs {
		c.checkConstraints(need)
		switch need.Kind.ID {
		case program.PublicURL, program.PublicHostPattern:
			c.checkAddress(need)
		case program.GeneratedPassword:
			c.checkCharacterSets(need)
		}
	}
}

// checkConstraints wants a version and features that the type knows, and that some controller verifies.
func (c *checker) checkConstraints(need *program.Resource) {
	report, offered, asked := c.aboutNeeds(need.Block.Module), need.Kind.NeedType, need.Given.Need
	before := c.errors
	if version := need.Node.Get("version"); version != nil && offered.Versioned {
		report.checkRange(program.NeedParametersInvalid, "needs."+need.Name+".version", version)
	} else if version != nil {
		report.fail(program.NeedParametersInvalid, version.At, "needs.%s: %s has no versions", need.Name, need.KindName)
	}
	for _, feature := range need.Node.Get("features").Elements() {
		if !slices.Contains(offered.Features, feature.Text()) {
			report.fail(program.NeedParametersInvalid, feature.At, "needs.%s: %s has no feature '%s' (it has: %s)", need.Name, need.KindName, feature.Text(), quoted(offered.Features))
		}
	}
	if c.errors > before {
		return
	}
	for constraint, isStated := range map[string]bool{"version": asked.Version != "", "features": len(asked.Features) > 0} {
		if isStated && !c.isObserved(need, constraint) {
			report.fail("NEED_CONSTRAINT_UNVERIFIED", need.Node.Locate(constraint),
				"nothing verifies the `%s` of needs.%s; hand the need to a resource that does, as in `access: !ref %[2]s`", constraint, need.Name)
		}
	}
}

// isObserved reports whether a need reaches a slot that verifies a constraint, here or in a library.
func (c *checker) isObserved(need *program.Resource, constraint string) bool {
	return c.observed.get(observedKey{need, constraint}, func() bool {
		return slices.ContainsFunc(c.referrers[need], func(p *place) bool {
			if supplied := p.suppliedNeed(); supplied != nil {
				// A child application is checked on its own.
				return p.owner.child != nil || c.isObserved(supplied, constraint)
			}
			return slices.ContainsFunc(refAnnotations(p.slot), func(annotation *value.Map) bool {
				return slices.Contains(asTexts(annotation.At("observes")), constraint)
			})
		})
	})
}

type observedKey struct {
	need       *program.Resource
	constraint string
}

// checkAddress checks the parameters of a Telo.PublicUrl or a Telo.PublicHostPattern.
func (c *checker) checkAddress(need *program.Resource) {
	module, parameters := need.Block.Module, need.Given.Need.Parameters
	refuse := func(key, format string, args ...any) {
		c.aboutNeeds(module).fail(program.NeedParametersInvalid, need.Node.Locate("parameters", key), "needs.%s: "+format, append([]any{need.Name}, args...)...)
	}
	if !module.IsApplication {
		if parameters.Len() > 0 {
			refuse("", "a library has no ports, so its address takes no parameters; the application's own need has them")
		}
		return
	}
	port := parameters.Text("port")
	if declared := module.Document.Node.Get("ports").Get(port); declared == nil || declared.Get("protocol").Text() == "udp" {
		refuse("port", "`parameters.port` must name one of the application's tcp ports")
	}
	for _, earlier := range module.Needs[:slices.Index(module.Needs, need)] {
		theirs := earlier.Given.Need.Parameters
		switch both := func(key string) bool { return parameters.At(key) == true && theirs.At(key) == true }; {
		case earlier.Kind != need.Kind:
		case both("primary"):
			refuse("primary", "'%s' is the primary address already", earlier.Name)
		case both("customDomains") && theirs.Text("port") == port:
			refuse("customDomains", "'%s' takes the custom domains of the port '%s' already", earlier.Name, port)
		}
	}
}

func (c *checker) checkCharacterSets(need *program.Resource) {
	parameters := need.Given.Need.Parameters
	var all []byte
	least := 0.0
	for _, set := range parameters.List("characterSets") {
		minimum, _ := value.AsFloat(asMap(set).At("minimum"))
		all, least = append(all, asMap(set).Text("characters")...), least+minimum
	}
	report, at := c.aboutNeeds(need.Block.Module), need.Node.Locate("parameters", "characterSets")
	slices.Sort(all)
	if length, _ := value.AsFloat(parameters.At("length")); least > length {
		report.fail(program.NeedParametersInvalid, at, "needs.%s: the minimums add up to more than `length`", need.Name)
	}
	if count := len(all); len(slices.Compact(all)) < count {
		report.fail(program.NeedParametersInvalid, at, "needs.%s: a character stands twice in `characterSets`", need.Name)
	}
}

// checkFulfilment refuses one of a type that only the host may fulfil.
func (c *checker) checkFulfilment(s *subject) {
	if t := s.Kind.NeedType; t != nil && t.RootOnly {
		c.about(s, everywhere).fail(rootSupplyRequired, s.At, "a manifest cannot write a %s itself; declare it under the application's `needs`", s.KindName)
	}
}

// checkOpenNeeds checks the needs that reach the application unsupplied.
func (c *checker) checkOpenNeeds() {
	root := c.program.Root
	if !root.IsApplication {
		return
	}
	report, readers := c.aboutNeeds(root), map[string]string{}
	for _, input := range slices.Concat(root.Variables, root.Secrets, root.Ports) {
		readers[input.Env] = input.String()
	}
	for _, need := range c.program.OpenNeeds() {
		if need.Kind.NeedType.RootOnly && need.Block.Module != root {
			report.fail(rootSupplyRequired, need.From, "the need '%s' is a %s, which only the application can be given; declare one under its `needs`, and pass it on in the import",
				need.Path, need.Kind.QualifiedName())
		}
		for _, field := range need.Kind.NeedType.FieldNames() {
			variable, _ := need.Env(field)
			if other, taken := readers[variable]; taken {
				report.fail("NEED_ENV_NAME_COLLISION", need.From, "the field '%s' of the need '%s' is read from %s, and so is %s; rename one", field, need.Path, variable, other)
			}
			readers[variable] = "the need '" + need.Path + "'"
		}
	}
}

// readingOfNeed returns the type of resources.<name> for a need or a fulfilment.
func readingOfNeed(t *program.NeedType) *value.Map {
	fields := value.NewMap(len(t.Fields))
	for _, field := range t.Fields {
		fields.Set(field.Name, field.Declaration)
	}
	return objectOf(fields, false)
}
