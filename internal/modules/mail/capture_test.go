package mail_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/mail"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const outbox = `
kind: Mail.Capture
metadata: { name: mail }
---
kind: Mail.CaptureRead
metadata: { name: read }
capture: !ref mail
`

func TestCapturedMessagesAreReadBackUnchanged(t *testing.T) {
	app := moduletest.New(t, outbox, mail.Module).Boot()
	first := note("to", named("Kim", "Kim@Home.test"), "bcc", "lee@home.test")
	second := note("to", []any{"Lee <lee@home.test>", "kim@home.test"}, "attachments", []any{file("a", "", []byte{1})})
	var kept []any
	for _, inputs := range [][]any{first, second} {
		result := app.Call("mail", inputs...)
		assert.Contains(t, result.List("accepted"), "lee@home.test")
		kept = append(kept, value.MapOf("messageId", result.At("messageId")).Merge(value.MapOf(inputs...)))
	}
	assert.Equal(t, fault.InputInvalid, fault.CodeOf(app.Failure("mail", "to", "kim@home.test", "subject", "No body")))

	assert.Equal(t, kept, app.Call("read").List("messages"))
	assert.Equal(t, kept, app.Call("read", "to", "KIM@home.test").List("messages"))
	assert.Equal(t, kept[1:], app.Call("read", "to", "lee@home.test").List("messages"))
	assert.Empty(t, app.Call("read", "to", "sam@home.test").List("messages"))
}

func TestCapturedMessagesCountAgainstTheStores(t *testing.T) {
	app := moduletest.New(t, outbox, mail.Module)
	app.Host.Limits.StoreBytes = 250_000
	large := note("text", strings.Repeat("x", 100_000))
	app.Boot().Call("mail", large...)
	app.Call("mail", large...)
	assert.Equal(t, "ERR_LIMIT_EXCEEDED", fault.CodeOf(app.Failure("mail", large...)))
	assert.Len(t, app.Call("read").List("messages"), 2)
}
