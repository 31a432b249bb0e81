// Package mail sends email through an SMTP server, or keeps it for a test to read.
//
// The protocol is go-smtp's, and the layout of headers and parts go-message's. This package decides
// what may stand in them.
package mail

import (
	_ "embed"
	"slices"

	"github.com/google/uuid"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "mail".
var Module = kernel.Module{
	Name:     "mail",
	Versions: "<0.3.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Smtp":        kernel.Configured(newSMTP),
		"Capture":     kernel.Configured(newCapture),
		"CaptureRead": kernel.Configured(newCaptureRead),
	},
}

// The codes of a send that failed. Only one that was Unavailable is worth another try.
const (
	Rejected    = "ERR_MAIL_REJECTED"
	Unavailable = "ERR_MAIL_UNAVAILABLE"
)

// message is the inputs of a send.
type message struct {
	From, ReplyTo *address
	To, Cc, Bcc   addresses
	Subject       string
	Text          *string
	HTML          *string `telo:"html"`
	Headers       map[string]string
	Attachments   []attachment
}

type attachment struct {
	Filename, ContentType string
	Content               []byte
}

func (m message) recipients() addresses { return slices.Concat(m.To, m.Cc, m.Bcc) }

// receipt is the result of a send.
type receipt struct {
	messageID          string
	accepted, rejected []string
}

func (r receipt) value() *value.Map {
	return value.MapOf("messageId", r.messageID, "accepted", value.List(r.accepted), "rejected", value.List(r.rejected))
}

func newMessageID(domain string) string { return "<" + uuid.NewString() + "@" + domain + ">" }
