package mail

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// letter is a message that has passed every check, with its envelope.
type letter struct {
	part
	sender     mailbox
	recipients []mailbox
	// needsUTF8 is set if an address cannot be written in ASCII.
	needsUTF8 bool
}

// compose makes a letter of a message, or says what is wrong with it.
func compose(m message, defaultSender address, now time.Time) (*letter, error) {
	content, err := m.content()
	if err != nil {
		return nil, err
	}
	l := &letter{part: content}
	if m.From == nil {
		m.From = &defaultSender
	}
	if err := l.address(m); err != nil {
		return nil, err
	}
	l.header.Set("MIME-Version", "1.0")
	l.header.Set("Date", now.Format(time.RFC1123Z))
	l.header.Set("Message-ID", newMessageID(l.sender.domain()))
	if err := l.setHeader("Subject", headerText(m.Subject)); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(m.Headers)) {
		if err := checkHeaderName(name); err != nil {
			return nil, err
		}
		if err := l.setHeader(name, headerText(m.Headers[name])); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// address fills in the envelope, and the headers that name people.
func (l *letter) address(m message) error {
	senders, err := l.name("From", "from", addresses{*m.From})
	if err != nil {
		return err
	}
	l.sender = senders[0]
	if m.ReplyTo != nil {
		if _, err := l.name("Reply-To", "replyTo", addresses{*m.ReplyTo}); err != nil {
			return err
		}
	}
	to, err := l.name("To", "to", m.To)
	if err != nil {
		return err
	}
	cc, err := l.name("Cc", "cc", m.Cc)
	if err != nil {
		return err
	}
	bcc, err := m.Bcc.parse("bcc")
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, box := range slices.Concat(to, cc, bcc) {
		if !seen[box.wire] {
			seen[box.wire] = true
			l.recipients = append(l.recipients, box)
			l.needsUTF8 = l.needsUTF8 || !isASCII(box.wire)
		}
	}
	return nil
}

// name lists the addresses of a field in a header, and returns them.
func (l *letter) name(header, field string, list addresses) ([]mailbox, error) {
	boxes, err := list.parse(field)
	if err != nil || len(boxes) == 0 {
		return nil, err
	}
	written := make([]string, len(boxes))
	for i, box := range boxes {
		written[i] = box.inHeader()
		l.needsUTF8 = l.needsUTF8 || !isASCII(box.wire)
	}
	return boxes, l.setHeader(header, strings.Join(written, ", "))
}

func (l *letter) setHeader(name, encoded string) error {
	if len(encoded) > maxHeaderBytes {
		return fmt.Errorf("the header %s is longer than %d KiB", name, maxHeaderBytes>>10)
	}
	l.header.Set(name, encoded)
	return nil
}
