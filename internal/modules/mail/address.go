package mail

import (
	"errors"
	"fmt"
	netmail "net/mail"
	"strings"
	"unicode"

	"golang.org/x/net/idna"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// maxAddressBytes is the limit of RFC 5321.
const maxAddressBytes = 254

// address is one as a manifest gives it, which may be anything.
type address struct {
	name, text string
	// isBare is set if the name has a field of its own, so that text may not hold one.
	isBare bool
}

func (a *address) DecodeValue(v any) error {
	if fields, isMap := v.(*value.Map); isMap {
		*a = address{name: fields.Text("name"), text: fields.Text("address"), isBare: true}
		return nil
	}
	return value.Decode(v, &a.text)
}

// addresses is a list, or one address alone.
type addresses []address

func (list *addresses) DecodeValue(v any) error {
	if _, isList := v.([]any); !isList {
		v = []any{v}
	}
	return value.Decode(v, (*[]address)(list))
}

// bare returns the address without its name, or its text if that does not parse.
func (a address) bare() string {
	if parsed, err := netmail.ParseAddress(a.text); err == nil {
		return parsed.Address
	}
	return a.text
}

// mailbox is an address that is safe to write into a header and into a command.
type mailbox struct {
	name string
	// given is the address as a result names it, and wire the same with its domain in ASCII.
	given, wire string
}

// parse checks the address. Its errors do not quote it, since it is a person's and errors are logged.
func (a address) parse() (mailbox, error) {
	parsed, err := netmail.ParseAddress(a.text)
	if err != nil || a.isBare && parsed.Address != strings.TrimSpace(a.text) {
		return mailbox{}, errors.New("is not one email address")
	}
	// Servers disagree about where a quoted address ends, so it could pass for more of a command.
	needsQuotes := (&netmail.Address{Address: parsed.Address}).String() != "<"+parsed.Address+">"
	if needsQuotes || strings.ContainsFunc(parsed.Address, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return mailbox{}, errors.New("has a character that is not allowed in an address")
	}
	if len(parsed.Address) > maxAddressBytes {
		return mailbox{}, fmt.Errorf("is longer than %d bytes", maxAddressBytes)
	}
	local, domain, _ := strings.Cut(parsed.Address, "@")
	if !isASCII(domain) {
		if domain, err = idna.Lookup.ToASCII(domain); err != nil {
			return mailbox{}, errors.New("has an invalid domain")
		}
	}
	if a.isBare {
		parsed.Name = a.name
	}
	return mailbox{name: oneLine(parsed.Name), given: parsed.Address, wire: local + "@" + domain}, nil
}

func (list addresses) parse(field string) ([]mailbox, error) {
	boxes := make([]mailbox, len(list))
	for i, written := range list {
		box, err := written.parse()
		if err != nil {
			return nil, fmt.Errorf("address %d of '%s' %w", i+1, field, err)
		}
		boxes[i] = box
	}
	return boxes, nil
}

func (m mailbox) domain() string {
	_, domain, _ := strings.Cut(m.wire, "@")
	return domain
}

// inHeader returns the mailbox as a header has it.
func (m mailbox) inHeader() string {
	if needsEncoding(m.name) {
		return encodeWords(m.name) + " <" + m.wire + ">"
	}
	return (&netmail.Address{Name: m.name, Address: m.wire}).String()
}
