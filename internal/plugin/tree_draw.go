package plugin

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/xlab/treeprint"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/text"
)

// oneLine keeps a text from steering the terminal, or from passing for more lines than its own.
func oneLine(parts ...string) string {
	line := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "  ")
	return strings.ReplaceAll(text.Printable(line, text.MaxCondition), "\n", " ")
}

func (t *tree) state() string {
	if t.Ready == "True" {
		return "Ready (" + t.Reason + ")"
	}
	return "Not ready (" + cmp.Or(t.Reason, "no status yet") + ")"
}

func (r *treeResource) state() string { return cmp.Or(r.State, "(not in status)") }

// trouble is what is wrong with the resource itself.
func (r *treeResource) trouble() string {
	switch {
	case r.Message == "" || r.BlockedBy != "":
		return ""
	case r.Code == "" || r.State == "Waiting":
		return r.Message
	}
	return r.Code + ": " + r.Message
}

// marks is what there is to say of an effect, beyond that it is there.
func (e treeEffect) marks() string {
	var marks []string
	if e.State != string(effects.Done) {
		marks = append(marks, e.State)
	}
	if e.Object != nil && e.Object.Ended != "" {
		marks = append(marks, e.Object.Ended)
	}
	if e.Object != nil && e.Object.Retain {
		marks = append(marks, "retained")
	}
	return strings.Join(marks, ", ")
}

// text draws each resource that is blocked under the one that it waits for.
func (t *tree) text() string {
	root := treeprint.NewWithRoot(oneLine(t.Namespace+"/"+t.Name, t.state()))
	if t.Ready != "True" && t.Message != "" && !slices.ContainsFunc(t.Resources, func(r *treeResource) bool { return r.trouble() != "" }) {
		root.SetValue(oneLine(t.Namespace+"/"+t.Name, t.state(), t.Message))
	}
	drawn := map[*treeResource]bool{}
	var draw func(r *treeResource, under treeprint.Tree, prefix string)
	draw = func(r *treeResource, under treeprint.Tree, prefix string) {
		if drawn[r] {
			return
		}
		drawn[r] = true
		line := oneLine(prefix+r.Name, r.Kind, r.state())
		if trouble := r.trouble(); trouble != "" {
			line += "\n" + oneLine(r.Location, trouble)
		}
		branch := under.AddBranch(line)
		for _, effect := range r.Effects {
			branch.AddNode(oneLine(effect.Description, effect.marks()))
		}
		for _, other := range t.Resources {
			if other.BlockedBy == r.Name {
				draw(other, branch, "blocks ")
			}
		}
	}
	for _, r := range t.Resources {
		if r.BlockedBy == "" {
			draw(r, root, "")
		}
	}
	// What is left waits in a circle.
	for _, r := range t.Resources {
		draw(r, root, "")
	}
	for _, name := range slices.Sorted(maps.Keys(t.Outputs)) {
		root.AddNode(oneLine("output " + name + " = " + string(t.Outputs[name])))
	}
	// The library indents with no-break spaces, which a search for a line would miss.
	drawing := strings.ReplaceAll(root.String(), "\u00a0", " ")
	if t.Truncated {
		drawing += fmt.Sprintf("Status lists %d resources at most, those in trouble first. Every object and action is here.\n", text.MaxListed)
	}
	if t.Stale {
		drawing += "The manager has not looked at the present spec yet.\n"
	}
	return drawing
}

// mermaid draws a flowchart. No text of the application's is part of a node's id.
func (t *tree) mermaid() string {
	var chart strings.Builder
	fmt.Fprintf(&chart, "flowchart LR\n  app([%s])\n", label(t.Namespace+"/"+t.Name, t.state()))
	ids := map[string]string{}
	for i, r := range slices.Backward(t.Resources) {
		ids[r.Name] = fmt.Sprint("r", i)
	}
	for i, r := range t.Resources {
		class := map[string]string{"Failed": ":::failed", "Withheld": ":::failed", "Waiting": ":::waiting", "Deferred": ":::waiting"}[r.State]
		fmt.Fprintf(&chart, "  app --- r%d[%s]%s\n", i, label(r.Name, r.Kind, r.state(), r.trouble()), class)
		for j, effect := range r.Effects {
			fmt.Fprintf(&chart, "  r%d --- r%[1]de%d[/%s/]\n", i, j, label(effect.Description, effect.marks()))
		}
	}
	for i, r := range t.Resources {
		if r.BlockedBy != "" {
			fmt.Fprintf(&chart, "  %s ==>|blocks| r%d\n", ids[r.BlockedBy], i)
		}
		for _, need := range r.Needs {
			fmt.Fprintf(&chart, "  r%d -.->|needs| %s\n", i, ids[need])
		}
	}
	for i, name := range slices.Sorted(maps.Keys(t.Outputs)) {
		fmt.Fprintf(&chart, "  app --- o%d>%s]\n", i, label("output "+name, string(t.Outputs[name])))
	}
	chart.WriteString("  classDef failed stroke:#d33,stroke-width:2px\n  classDef waiting stroke:#d90,stroke-width:2px\n")
	return chart.String()
}

// label quotes lines for Mermaid, with an entity for each character that it could take for markup.
func label(lines ...string) string {
	const maxLine = 120
	var escaped []string
	for _, line := range lines {
		var plain strings.Builder
		for _, r := range text.Clip(oneLine(line), maxLine) {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,/()-_'=", r) {
				plain.WriteRune(r)
			} else {
				fmt.Fprintf(&plain, "#%d;", r)
			}
		}
		if line != "" {
			escaped = append(escaped, plain.String())
		}
	}
	return `"` + strings.Join(escaped, "<br>") + `"`
}
