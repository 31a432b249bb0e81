package mail_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	netmail "net/mail"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/mail"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// The readers here are the standard library's, and the writers go-message's.
func parse(t *testing.T, d delivery) *netmail.Message {
	m, err := netmail.ReadMessage(strings.NewReader(d.raw))
	require.NoError(t, err)
	return m
}

func decoded(t *testing.T, header string) string {
	text, err := new(mime.WordDecoder).DecodeHeader(header)
	require.NoError(t, err)
	return text
}

// leaves lists the parts of an entity as "types|file name|content".
func leaves(t *testing.T, contentType string, body io.Reader) (found []string) {
	mediaType, parameters, err := mime.ParseMediaType(contentType)
	require.NoError(t, err)
	reader := multipart.NewReader(body, parameters["boundary"])
	for {
		part, err := reader.NextPart()
		if errors.Is(err, io.EOF) {
			return found
		}
		require.NoError(t, err)
		inner := part.Header.Get("Content-Type")
		if strings.HasPrefix(inner, "multipart/") {
			found = append(found, leaves(t, inner, part)...)
			continue
		}
		var source io.Reader = part
		if part.Header.Get("Content-Transfer-Encoding") == "base64" {
			source = base64.NewDecoder(base64.StdEncoding, part)
		}
		content, err := io.ReadAll(source)
		require.NoError(t, err)
		found = append(found, mediaType+" "+inner+"|"+part.FileName()+"|"+string(content))
	}
}

func TestAMessageArrivesAsItWasWritten(t *testing.T) {
	office := serve(t)
	text := "Grüße\r\n.\r\nRCPT TO:<eve@else.test>\r\n" + strings.Repeat("long", 500)
	binary := bytes.Repeat([]byte{0, 0xff, '\r', '\n', '.'}, 999)
	result := boot(t, office.port, office.trusted()).Call("mail", note(
		"to", []any{named("Kim, Jörg", "kim@home.test"), "Lee <lee@bücher.test>"}, "cc", "kim@home.test",
		"bcc", named("Hidden", "hidden@audit.test"), "replyTo", "help@shop.test", "subject", "Für dich",
		"text", text, "html", "<p>Hi</p>", "headers", value.MapOf("List-Unsubscribe", "<https://shop.test/u?a=b>"),
		"attachments", []any{file("Bücher.pdf", "", binary), file("a\"\r\nb.csv", "text/csv; charset=latin1", []byte("\xe4\n"))},
	)...)

	got := office.received()[0]
	assert.Equal(t, "shop@shop.test", got.from)
	assert.Equal(t, []string{"kim@home.test", "lee@xn--bcher-kva.test", "hidden@audit.test"}, got.to)
	assert.Equal(t, []any{"kim@home.test", "lee@bücher.test", "hidden@audit.test"}, result.List("accepted"))
	assert.False(t, got.utf8)
	assert.NotContains(t, strings.ToLower(got.raw), "hidden")

	m := parse(t, got)
	to, err := m.Header.AddressList("To")
	require.NoError(t, err)
	assert.Equal(t, []*netmail.Address{{Name: "Kim, Jörg", Address: "kim@home.test"}, {Name: "Lee", Address: "lee@xn--bcher-kva.test"}}, to)
	assert.Equal(t, `"Shop" <shop@shop.test>`, m.Header.Get("From"))
	assert.Equal(t, "<kim@home.test>", m.Header.Get("Cc"))
	assert.Equal(t, "<help@shop.test>", m.Header.Get("Reply-To"))
	assert.Equal(t, "Für dich", decoded(t, m.Header.Get("Subject")))
	assert.Equal(t, "<https://shop.test/u?a=b>", m.Header.Get("List-Unsubscribe"))
	assert.Equal(t, result.Text("messageId"), m.Header.Get("Message-ID"))
	_, err = m.Header.Date()
	assert.NoError(t, err)
	assert.Equal(t, []string{
		"multipart/alternative text/plain; charset=utf-8||" + text,
		"multipart/alternative text/html; charset=utf-8||<p>Hi</p>",
		"multipart/mixed application/pdf|Bücher.pdf|" + string(binary),
		"multipart/mixed text/csv; charset=latin1|a\" b.csv|\xe4\n",
	}, leaves(t, m.Header.Get("Content-Type"), m.Body))
}

func TestTextInAHeaderStaysText(t *testing.T) {
	office := serve(t)
	app := boot(t, office.port, office.trusted())
	for i, c := range []struct{ written, read string }{
		{written: "a\r\nBcc: eve@else.test\r\n\r\nbody", read: "a Bcc: eve@else.test body"},
		{written: "a\x00\u0085" + strings.Repeat(" ", 300) + "b", read: "a b"},
		{written: "a\xffb", read: "a\uFFFDb"},
		{written: `x" <eve@else.test>, "y\`},
		{written: "=?utf-8?q?a=0D=0Ab?="},
		{written: strings.Repeat("x", 3000)},
		{written: strings.Repeat("語é", 300)},
		{written: strings.Repeat("some words ", 200) + "end"},
	} {
		if c.read == "" {
			c.read = c.written
		}
		app.Call("mail", note("to", named(c.written, "kim@home.test"), "subject", c.written, "headers", value.MapOf("X-Note", c.written))...)
		got := office.received()[i]
		m := parse(t, got)
		assert.Equal(t, []string{"kim@home.test"}, got.to)
		assert.Equal(t, []string{"Content-Transfer-Encoding", "Content-Type", "Date", "From", "Message-Id", "Mime-Version", "Subject", "To", "X-Note"},
			slices.Sorted(maps.Keys(m.Header)))
		assert.Equal(t, c.read, decoded(t, m.Header.Get("Subject")))
		assert.Equal(t, c.read, decoded(t, m.Header.Get("X-Note")))
		to, err := m.Header.AddressList("To")
		require.NoError(t, err)
		assert.Equal(t, []*netmail.Address{{Name: c.read, Address: "kim@home.test"}}, to)
	}
}

func TestAMessageThatCannotBeWrittenSafelyIsNotSent(t *testing.T) {
	office := serve(t)
	app := boot(t, office.port, office.trusted())
	for _, c := range []struct {
		field string
		value any
		want  string
	}{
		{"to", "kim@home.test>\r\nRCPT TO:<eve@else.test", "address 1 of 'to' is not one email address"},
		{"cc", "kim@home.test, eve@else.test", "'cc' is not one"},
		{"bcc", []any{"kim@home.test", `"a> NOTIFY=NEVER"@home.test`}, "address 2 of 'bcc' has a character"},
		{"to", "kim\u2028@home.test", "has a character"},
		{"from", named("Kim", "Eve <eve@else.test>"), "'from' is not one"},
		{"replyTo", strings.Repeat("k", 250) + "@home.test", "longer than 254"},
		{"to", "jörg@home.test", "does not support addresses that are not ASCII"},
		{"subject", strings.Repeat("x ", 20000), "longer than 32 KiB"},
		{"headers", value.MapOf("bCC", "eve@else.test"), "may not set bCC"},
		{"headers", value.MapOf("Content-Type", "text/html"), "may not set"},
		{"headers", value.MapOf("X: y\r\nBcc", "eve@else.test"), "not the name of a header"},
		{"headers", value.MapOf(strings.Repeat("X", 90), "y"), "not the name of a header"},
		{"attachments", []any{file("a", "text/plain\r\nX: y", []byte("a"))}, "no media type"},
		{"attachments", []any{file("a", "multipart/mixed; boundary=a", []byte("a"))}, "multipart"},
		{"attachments", []any{file(strings.Repeat("a", 256), "", []byte("a"))}, "'filename'"},
	} {
		err := app.Failure("mail", note(c.field, c.value)...)
		assert.Equal(t, mail.Rejected, fault.CodeOf(err), c.want)
		assert.ErrorContains(t, err, c.want)
	}
	connections, _ := office.counts()
	assert.Zero(t, connections)
}

func TestAnInternationalAddressAndAMessageIDOfOnesOwn(t *testing.T) {
	office := serve(t, func(o *postOffice) { o.EnableSMTPUTF8 = true })
	result := boot(t, office.port, office.trusted()).Call("mail", note("to", "jörg@home.test", "headers", value.MapOf("message-id", "<7@shop.test>"))...)
	got := office.received()[0]
	assert.True(t, got.utf8)
	assert.Equal(t, []string{"jörg@home.test"}, got.to)
	assert.Equal(t, "<7@shop.test>", result.Text("messageId"))
	assert.Equal(t, []string{"<7@shop.test>"}, parse(t, got).Header["Message-Id"])
}

func TestAFileNameIsNotTakenForAnEncodedWord(t *testing.T) {
	office, name := serve(t), "=?utf-8?q?a=2Eexe?= b+c"
	boot(t, office.port, office.trusted()).Call("mail", note("attachments", []any{file(name, "text/plain", []byte("a"))})...)
	got := office.received()[0]
	assert.NotContains(t, got.raw, "=?")
	m := parse(t, got)
	assert.Contains(t, leaves(t, m.Header.Get("Content-Type"), m.Body), "multipart/mixed text/plain|"+name+"|a")
}
