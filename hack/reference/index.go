package main

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

const introduction = "# Modules\n\n" +
	"A module is a library of kinds, such as an HTTP server or a SQL query. Those on this page are built in. Import one under an\n" +
	"alias of your choice, and write its kinds with that alias:\n\n" +
	"```yaml\n" +
	"kind: Telo.Application\n" +
	"metadata: { name: Pause }\n" +
	"imports: { Timer: builtin:timer }\n" +
	"targets:\n" +
	"  - { invoke: { kind: Timer.Delay }, inputs: { duration: 1s } }\n" +
	"```\n\n" +
	"Each module's page has an example, and then tables for each kind. **Fields** are written on the resource. **Inputs** are given\n" +
	"with each call, which returns the **result**. A kind's [capability](../manifests.md#types-and-kinds) says how it is used.\n"

const versionsSection = "\n## Versions\n\n" +
	"`builtin:<name>` and `oci://ghcr.io/telorun/<name>@<version>` both reach a built-in module, with no network. A version in an\n" +
	"import is a **pin**. Where Telo's module changed between versions, the pin selects the behaviour, as the notes on its page say.\n" +
	"An import of any other module of Telo's, or of a version outside the range on a module's page, is refused by name.\n"

// A topic is a section of the index. A module is listed under the first that has a pattern for its name.
type topic struct {
	title    string
	patterns []string
}

var topics = []topic{
	{"HTTP", []string{"http-*", "crud", "data-model", "rate-limit"}},
	{"Databases and storage", []string{"sql*", "postgres", "cache*", "blob*", "kv-store*", "fs"}},
	{"Steps and logic", []string{"run", "collection", "timer", "starlark", "javascript"}},
	{"Background work", []string{"scheduler", "queue*", "durable*", "lease", "idempotency*"}},
	{"Kubernetes and the outside world", []string{"kube", "effect", "mail*", "shell"}},
	{"Authentication and cryptography", []string{"auth*", "api-key*", "session", "jose", "crypto"}},
	{"Streams and formats", []string{"*stream", "*codec", "multipart", "gzip", "tar", "yaml"}},
	{"Output and logs", []string{"console", "log", "otlp"}},
	{"Testing", []string{"test", "assert", "app", "channel"}},
	{"Others", []string{"*"}},
}

func (t topic) covers(module string) bool {
	return slices.ContainsFunc(t.patterns, func(pattern string) bool {
		matches, err := path.Match(pattern, module)
		return err == nil && matches
	})
}

// renderIndex lists the modules by topic, given the description of each by its name.
func renderIndex(descriptions map[string]string) string {
	var index strings.Builder
	index.WriteString(introduction)
	unlisted := slices.Sorted(maps.Keys(descriptions))
	for _, topic := range topics {
		fmt.Fprintf(&index, "\n## %s\n\n| Module | What it is for |\n| --- | --- |\n", topic.title)
		for _, name := range unlisted {
			if topic.covers(name) {
				fmt.Fprintf(&index, "| [%s](%[1]s.md) | %s |\n", name, firstSentence(descriptions[name]))
			}
		}
		unlisted = slices.DeleteFunc(unlisted, topic.covers)
	}
	return index.String() + versionsSection
}
