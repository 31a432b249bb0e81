package pod

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	// maxReport is what the kubelet keeps of a termination message.
	maxReport  = 4096
	maxMessage = 1024
	maxName    = 256
)

// Stage is the part of a boot that failed.
type Stage string

// The stages of a pod.
const (
	Loading      Stage = "load"
	Initializing Stage = "init"
	Running      Stage = "targets"
)

// Report is why a pod's application has failed.
type Report struct {
	Stage   Stage
	Message string
	// Resources has the root causes first, and ends where the room does.
	Resources []kernel.ResourceReport
}

// message is a report as it travels.
type message struct {
	Format    int    `json:"telo"`
	Stage     Stage  `json:"stage"`
	Message   string `json:"message"`
	Resources []row  `json:"resources,omitempty"`
}

type row struct {
	Name      string       `json:"name"`
	Kind      string       `json:"kind,omitempty"`
	State     kernel.State `json:"state"`
	Code      string       `json:"code,omitempty"`
	Message   string       `json:"message,omitempty"`
	BlockedBy string       `json:"by,omitempty"`
	File      string       `json:"file,omitempty"`
	Line      int          `json:"line,omitempty"`
}

// Encode returns a termination message that the kubelet will not cut.
func (r Report) Encode() []byte {
	for limit := maxMessage; ; limit /= 2 {
		// Escapes can take six bytes for one, so texts shrink until the first root cause fits.
		if encoded, rows := r.encode(limit); len(encoded) <= maxReport && (rows > 0 || len(r.Resources) == 0) {
			return encoded
		}
	}
}

func (r Report) encode(limit int) (encoded []byte, rows int) {
	name := func(text string) string { return cut(text, min(limit, maxName)) }
	m := message{Format: format, Stage: r.Stage, Message: cut(r.Message, limit)}
	encoded, _ = json.Marshal(m) // Texts and numbers always marshal.
	for _, e := range r.Resources {
		m.Resources = append(m.Resources, row{
			Name: name(e.Name), Kind: name(e.Kind), State: e.State, Code: name(e.Code), Message: cut(e.Message, limit),
			BlockedBy: name(e.BlockedBy), File: name(e.At.File), Line: e.At.Line,
		})
		longer, _ := json.Marshal(m)
		if len(longer) > maxReport {
			break
		}
		encoded, rows = longer, rows+1
	}
	return encoded, rows
}

func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

var states = []kernel.State{kernel.Initialized, kernel.Running, kernel.Completed, kernel.Waiting, kernel.Deferred, kernel.Failed, kernel.Withheld}

// ParseReport reads a termination message, which whatever runs in a pod can write. It reports
// whether that is a report, and returns its texts without secrets and control characters.
func ParseReport(text string, secrets *kernel.Redactor) (Report, bool) {
	var m message
	if len(text) > maxReport || json.Unmarshal([]byte(text), &m) != nil || m.Format != format ||
		!slices.Contains([]Stage{Loading, Initializing, Running}, m.Stage) {
		return Report{}, false
	}
	clean := func(text string) string { return secrets.Text(printable(secrets.Text(text))) }
	report := Report{Stage: m.Stage, Message: clean(m.Message)}
	for _, r := range m.Resources {
		if !slices.Contains(states, r.State) {
			return Report{}, false
		}
		report.Resources = append(report.Resources, kernel.ResourceReport{
			Name: clean(r.Name), Kind: clean(r.Kind), State: r.State, Code: clean(r.Code), Message: clean(r.Message),
			BlockedBy: clean(r.BlockedBy), At: fault.Position{File: clean(r.File), Line: max(r.Line, 0)},
		})
	}
	return report, true
}

// printable keeps a message from steering the terminal of whoever describes the application.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}
