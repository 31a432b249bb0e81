package mail

import (
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/telo-operator/telo-operator/internal/modules/internal/netfault"
)

// A shorter user name is no token, and hiding it would garble a reply.
const minHiddenUserBytes = 8

type credentials struct {
	User, Pass string
}

// signIn authenticates a connection. Its errors have none of the server's words, which may repeat the
// credentials in any encoding.
func (c *credentials) signIn(client *smtp.Client) error {
	var err error
	switch {
	case client.SupportsAuth(sasl.Plain):
		err = client.Auth(sasl.NewPlainClient("", c.User, c.Pass))
	case client.SupportsAuth(sasl.Login):
		err = client.Auth(&login{answers: []string{c.User, c.Pass}})
	default:
		return unsupportedError("signing in with PLAIN or LOGIN")
	}
	if err == nil {
		return nil
	}
	if reply, found := errors.AsType[*smtp.SMTPError](err); found {
		return fmt.Errorf("the sign-in was refused: %w", &smtp.SMTPError{Code: reply.Code, EnhancedCode: reply.EnhancedCode})
	}
	if _, found := errors.AsType[*net.OpError](err); found {
		return fmt.Errorf("cannot sign in: %w", netfault.Cause(err))
	}
	return errors.New("cannot sign in: the server gave no valid reply")
}

// hide returns text without the credentials, if there are any.
func (c *credentials) hide(text string) string {
	if c == nil {
		return text
	}
	if c.Pass != "" {
		text = strings.ReplaceAll(text, c.Pass, "[redacted]")
	}
	if len(c.User) >= minHiddenUserBytes {
		text = strings.ReplaceAll(text, c.User, "[redacted]")
	}
	return text
}

// login is the mechanism LOGIN. Servers word its two prompts differently, and go-sasl knows one wording.
type login struct {
	answers []string
}

func (*login) Start() (mechanism string, response []byte, err error) { return sasl.Login, nil, nil }

func (l *login) Next([]byte) ([]byte, error) {
	if len(l.answers) == 0 {
		return nil, sasl.ErrUnexpectedServerChallenge
	}
	answer := l.answers[0]
	l.answers = l.answers[1:]
	return []byte(answer), nil
}
