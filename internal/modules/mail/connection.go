package mail

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/emersion/go-smtp"

	"github.com/telo-operator/telo-operator/internal/modules/internal/netfault"
)

const (
	// quitTimeout is how long a server's farewell is waited for.
	quitTimeout = time.Second
	// replyClosing is the reply of a server that is about to hang up.
	replyClosing = 421
)

// connection is a session with a server. One send uses it at a time.
type connection struct {
	socket *socket
	client *smtp.Client
	// sent counts its messages, and lastUsed is when the last one ended.
	sent     int
	lastUsed time.Time
}

func (c *connection) offers(extension string) bool {
	offered, _ := c.client.Extension(extension)
	return offered
}

// begin names the sender. Up to here a send can start again without the risk of a second copy.
func (c *connection) begin(ctx context.Context, l *letter) error {
	defer context.AfterFunc(ctx, c.drop)()
	if l.needsUTF8 && !c.offers("SMTPUTF8") {
		return unsupportedError("addresses that are not ASCII")
	}
	if err := c.client.Mail(l.sender.wire, &smtp.MailOptions{UTF8: l.needsUTF8}); err != nil {
		return fmt.Errorf("the sender was not accepted: %w", netfault.Cause(err))
	}
	return nil
}

// finish names the recipients and sends the message.
func (c *connection) finish(ctx context.Context, l *letter) (receipt, error) {
	defer context.AfterFunc(ctx, c.drop)()
	result := receipt{messageID: l.header.Get("Message-ID")}
	var refusal error
	for _, recipient := range l.recipients {
		err := c.client.Rcpt(recipient.wire, nil)
		switch {
		case err == nil:
			result.accepted = append(result.accepted, recipient.given)
		case isLost(err):
			return receipt{}, fmt.Errorf("the connection was lost: %w", netfault.Cause(err))
		default:
			result.rejected = append(result.rejected, recipient.given)
			// One recipient who may be accepted later makes the send worth another try.
			if refusal == nil || !isPermanent(err) {
				refusal = err
			}
		}
	}
	if len(result.accepted) == 0 {
		return receipt{}, fmt.Errorf("no recipient was accepted: %w", refusal)
	}
	if err := c.transmit(l); err != nil {
		return receipt{}, fmt.Errorf("the message was not accepted: %w", netfault.Cause(err))
	}
	c.sent++
	return result, nil
}

func (c *connection) transmit(l *letter) error {
	data, err := c.client.Data()
	if err != nil {
		return err
	}
	// Closing data after a failure would deliver half a message.
	if err := l.writeTo(data); err != nil {
		return err
	}
	return data.Close()
}

// quit ends the session as the protocol asks.
func (c *connection) quit() {
	defer time.AfterFunc(quitTimeout, c.drop).Stop()
	_ = c.client.Quit()
	c.drop()
}

// drop hangs up. Any goroutine may call it.
func (c *connection) drop() { _ = c.socket.Close() }

// isLost reports whether the failure of a command is the end of its connection.
func isLost(err error) bool {
	if reply, found := errors.AsType[*smtp.SMTPError](err); found {
		return reply.Code == replyClosing
	}
	return !isPermanent(err)
}
