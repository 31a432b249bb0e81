package plugin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/internal/text"
)

// record is one line of a runner's log.
type record struct {
	at   time.Time
	pod  string
	line string
}

// members returns those of a record that is JSON, as all are but the last words of a process.
func (r record) members() (members map[string]json.RawMessage) {
	if json.Unmarshal([]byte(r.line), &members) != nil || members == nil {
		message, _ := json.Marshal(r.line) // A text always encodes.
		return map[string]json.RawMessage{"msg": message}
	}
	return members
}

// parseRecord tells whether a line is an application's. The runner writes the key, so no sibling can
// forge it. In a dedicated pod, what names no application is the one application's too.
func parseRecord(line string, at time.Time, from *replica, app string) (_ record, isOwn bool) {
	r := record{at: at, pod: from.name, line: line}
	if !from.dedicated && !strings.Contains(line, app) {
		return r, false
	}
	about := textOf(r.members()["application"])
	return r, about == app || about == "" && from.dedicated
}

func textOf(encoded json.RawMessage) (text string) {
	_ = json.Unmarshal(encoded, &text) // What is no text counts as none.
	return text
}

func (r record) printJSON(out io.Writer) error {
	members := r.members()
	members["pod"], _ = json.Marshal(r.pod) // A text always encodes.
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(members)
}

// String returns a line with the time, the end of the pod's name, the level, the message and the fields.
func (r record) String() string {
	members := r.members()
	level := cmp.Or(textOf(members["severity"]), textOf(members["stream"]), textOf(members["level"]))
	// A line of its own within a message is indented, so that it cannot pass for a record.
	message := strings.ReplaceAll(strings.ReplaceAll(textOf(members["msg"]), "\t", "    "), "\n", "\n    ")
	var line strings.Builder
	fmt.Fprintf(&line, "%s %s %-6s %s", r.at.Local().Format("2006-01-02 15:04:05.000"), r.pod[strings.LastIndex(r.pod, "-")+1:], level, message)
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(members["fields"], &fields) // Most records have none.
	for _, shown := range []string{"time", "level", "severity", "stream", "msg", "namespace", "application", "fields"} {
		delete(members, shown)
	}
	writeFields(&line, "", fields)
	writeFields(&line, "", members)
	return text.Printable(line.String(), math.MaxInt) + "\n"
}

var plainWord = regexp.MustCompile(`^[^\s"=]+$`)

func writeFields(line *strings.Builder, prefix string, fields map[string]json.RawMessage) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		name, shown := prefix+key, string(fields[key])
		var nested map[string]json.RawMessage
		if json.Unmarshal(fields[key], &nested) == nil && len(nested) > 0 {
			writeFields(line, name+".", nested)
			continue
		}
		if word := textOf(fields[key]); plainWord.MatchString(word) {
			shown = word
		}
		if !plainWord.MatchString(name) {
			name = fmt.Sprintf("%q", name)
		}
		fmt.Fprintf(line, " %s=%s", name, shown)
	}
}
