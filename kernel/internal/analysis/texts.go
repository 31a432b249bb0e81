package analysis

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/internal/message"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// This file checks the texts that people are shown: display messages, and the catalogs that translate them.

// checkDeclaredDisplays holds the display message of each of a kind's codes to the data that the code is sure to have.
func (c *checker) checkDeclaredDisplays(kind *program.Kind) {
	for _, code := range declaredCodes(kind) {
		written, data := code.Value.Get("displayMessage"), code.Value.Get("data").Object()
		if written == nil {
			continue
		}
		// A stand-in for each required property is enough to tell whether the message can show it.
		samples := value.NewMap(0)
		for _, name := range asTexts(data.At("required")) {
			samples.Set(name, map[string]any{"string": "", "integer": 0.0, "number": 0.0}[data.Map("properties").Map(name).Text("type")])
		}
		c.aboutKind(kind).checkText("the displayMessage of "+code.Key, written.At, message.TextOf(written.Value(), kind.Module.Lang), samples)
	}
}

// checkThrownDisplay checks the display message of a `throw` step.
func (c *checker) checkThrownDisplay(step *place) {
	display, data := step.at("throw", "displayMessage"), step.at("throw", "data").value
	report := c.about(step.owner, everywhere)
	switch chain := chainOf(display.value); {
	case display.value == nil:
	case program.IsWrittenOut(display.value):
		values := asMap(data)
		if data == nil {
			values = value.NewMap(0)
		}
		report.checkText("'"+display.String()+"'", display.position(), message.TextOf(display.value, step.owner.module().Lang), values)
	case len(chain) == 0 || (chain[len(chain)-1] != "displayMessage" && chain[0] != "self"):
		report.fail("TEXT_ARGUMENT_COMPUTED", display.position(),
			"'%s' must be written out, or be `error.displayMessage`; write a placeholder such as {$id}, and compute its value in `data`", display)
	}
}

// checkText checks a message against its values, which are nil if they are computed as a whole.
func (r reporter) checkText(what string, at fault.Position, text message.Text, values *value.Map) {
	parsed, err := text.Parse()
	if err != nil {
		r.fail(fault.CodeOf(err), at, "%s: %s", what, err)
		return
	}
	names, numbers := parsed.Names()
	for _, name := range names {
		switch v, found := values.Get(name); {
		case values == nil:
		case !found:
			r.fail(message.Unbound, at, "%s reads {$%s}, which `data` is not sure to have%s", what, name, fault.Hint(name, values.Keys()))
		case program.IsWrittenOut(v):
			if err := message.CheckValue(name, v, slices.Contains(numbers, name)); err != nil {
				r.fail(message.ValueUnsupported, at, "%s: %s", what, err)
			}
		}
	}
}

func (c *checker) checkCatalog(s *subject) {
	if !s.Kind.Is(program.TextTranslations) || s.Kind.Body != nil {
		return
	}
	report := c.about(s, everywhere)
	for _, e := range s.Exprs {
		report.fail("MESSAGE_ENTRY_COMPUTED", e.At, "a catalog is written out, and holds no expression")
	}
	if len(s.Exprs) > 0 || c.broken[s.Name] {
		return
	}
	seen := map[[2]string]bool{}
	for _, entry := range s.root.at("texts").items() {
		source, err := message.SourceOf(entry.at("text").value)
		if err != nil {
			report.fail(fault.CodeOf(err), entry.at("text").position(), "'%s': %s", entry.at("text"), err)
			continue
		}
		key := [2]string{source.Identity(), entry.object().Text("context")}
		if seen[key] {
			report.fail("MESSAGE_ENTRY_DUPLICATE", entry.position(), "'%s' translates a text that an earlier entry does; tell two uses apart with `context`", entry)
		}
		seen[key] = true
		report.checkTranslation(entry.at("translation"), source)
	}
}

func (r reporter) checkTranslation(p *place, source *message.Message) {
	translation, err := message.Parse(p.value, p.owner.Config.Text("lang"))
	if err != nil {
		r.fail(fault.CodeOf(err), p.position(), "'%s': %s", p, err)
		return
	}
	known, _ := source.Names()
	read, _ := translation.Names()
	for _, name := range without(read, func(name string) bool { return slices.Contains(known, name) }) {
		r.fail("MESSAGE_PLACEHOLDER_UNKNOWN", p.position(), "'%s' reads {$%s}, which its source text does not%s", p, name, fault.Hint(name, known))
	}
}
