package durablejournalfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/internal/modules/durablelocal"
)

const (
	format    = 1
	extension = ".ndjson"
	// draftExtension is that of a file that is about to replace a run's.
	draftExtension = ".draft"
	maxPlainName   = 100
)

// line is one line of a run's file, and so is written or lost as a whole. It has any of these parts.
type line struct {
	// The first line has the header.
	*Header
	// An entry. A later one with the same path is ignored.
	Path  string          `json:"path,omitempty"`
	Kind  string          `json:"kind,omitempty"`
	Data  json.RawMessage `json:"data,omitempty"`
	Token string          `json:"token,omitempty"`
	// Closes is the path of a wait that takes no more deliveries. Answer is what that wait, or this entry, got.
	Closes string          `json:"closes,omitempty"`
	Answer json.RawMessage `json:"answer,omitempty"`
	// State replaces the one before.
	State *state `json:"state,omitempty"`
}

// Header is what never changes of a run.
type Header struct {
	Format int `json:"format"`
	// Generation is new each time that the file is rewritten.
	Generation string          `json:"generation"`
	Run        string          `json:"run"`
	Workflow   string          `json:"workflow"`
	CreatedAt  time.Time       `json:"createdAt"`
	Inputs     json.RawMessage `json:"inputs"`
}

type state struct {
	Status         durablelocal.Status `json:"status"`
	DueAt          time.Time           `json:"dueAt,omitzero"`
	ParkedAt       string              `json:"parkedAt,omitempty"`
	ParkedOn       string              `json:"parkedOn,omitempty"`
	Stuck          string              `json:"stuck,omitempty"`
	Claim          claim               `json:"claim,omitzero"`
	WokenMeanwhile bool                `json:"woken,omitempty"`
	FinishedAt     time.Time           `json:"finishedAt,omitzero"`
	Outcome        json.RawMessage     `json:"outcome,omitempty"`
}

// claim lasts for its lease from the last change of the file, so that renewing it adds no line.
type claim struct {
	Token       string `json:"token"`
	Worker      string `json:"worker"`
	LeaseMillis int64  `json:"leaseMillis"`
}

func entryLine(entry durablelocal.Entry) line {
	return line{Path: entry.Path, Kind: entry.Kind, Data: raw(entry.Data), Token: entry.Token, Answer: raw(entry.Answer)}
}

func raw(text string) json.RawMessage { return json.RawMessage(text) }

func encode(lines []line) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, l := range lines {
		if err := encoder.Encode(l); err != nil {
			return nil, err
		}
	}
	return text.Bytes(), nil
}

// decode returns the good lines, and the bytes up to the end of the last. What follows was torn by a crash.
// A bad line before a good one is damage.
func decode(text []byte) (lines []line, whole int64, damaged bool) {
	read, bad := 0, false
	for written := range bytes.Lines(text) {
		read += len(written)
		var l line
		if !bytes.HasSuffix(written, []byte("\n")) || json.Unmarshal(written, &l) != nil {
			bad = true
			continue
		}
		lines, whole, damaged = append(lines, l), int64(read), bad
	}
	return lines, whole, damaged
}

var (
	plainName = lazy.Regexp(`^[a-z0-9][a-z0-9_-]*$`)
	awkward   = lazy.Regexp(`[^A-Za-z0-9-]+`)
)

// fileOf names a run's file. An id that a file system could misread, or confuse with another, gets a digest.
func fileOf(id string) string {
	if len(id) <= maxPlainName && plainName().MatchString(id) {
		return id + extension
	}
	readable, digest := awkward().ReplaceAllString(id, "_"), sha256.Sum256([]byte(id))
	return fmt.Sprintf("%.*s.%x%s", maxPlainName, readable, digest[:16], extension)
}
