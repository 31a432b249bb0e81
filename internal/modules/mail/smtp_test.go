package mail_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/mail"
	"github.com/telo-operator/telo-operator/internal/modules/otlp"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

func implicit(o *postOffice) { o.implicit = true }
func usual(*postOffice)      {}

func TestEachWayToConnectAndSignIn(t *testing.T) {
	for name, c := range map[string]struct {
		server   func(*postOffice)
		settings string
		tls      bool
	}{
		"STARTTLS by default":  {usual, "", true},
		"implicit TLS":         {implicit, "secure: true", true},
		"LOGIN":                {func(o *postOffice) { o.mechanisms = []string{sasl.Login} }, "", true},
		"opportunistic":        {usual, "starttls: opportunistic", true},
		"opportunistic, plain": {withoutTLS, "starttls: opportunistic", false},
		"never":                {usual, "starttls: never", false},
	} {
		t.Run(name, func(t *testing.T) {
			office := serve(t, c.server)
			boot(t, office.port, office.trusted()+signedIn+c.settings).Call("mail", note()...)
			got := office.received()[0]
			assert.Equal(t, c.tls, got.tls)
			assert.Equal(t, user, got.user)
		})
	}
}

func TestNothingIsSentToAServerThatIsNotVerified(t *testing.T) {
	for name, c := range map[string]struct {
		server         func(*postOffice)
		settings, want string
	}{
		"no STARTTLS":   {withoutTLS, "", "STARTTLS"},
		"STARTTLS":      {usual, "", "certificate"},
		"opportunistic": {usual, "starttls: opportunistic", "certificate"},
		"implicit TLS":  {implicit, "secure: true", "certificate"},
		"another name":  {usual, "tls: { serverName: else.test }", "another host"},
	} {
		t.Run(name, func(t *testing.T) {
			office := serve(t, c.server)
			err := boot(t, office.port, signedIn+c.settings).Failure("mail", note()...)
			assert.Equal(t, mail.Unavailable, fault.CodeOf(err))
			assert.ErrorContains(t, err, c.want)
			connections, signIns := office.counts()
			assert.Zero(t, connections+signIns)
		})
	}
}

func TestRefusalsAreToldApart(t *testing.T) {
	office := serve(t)
	app := boot(t, office.port, office.trusted())
	for _, c := range []struct {
		to         []any
		code, want string
	}{
		{[]any{"unknown@home.test"}, mail.Rejected, "550: no such mailbox"},
		{[]any{"unknown@home.test", "busy@home.test", "unknown@else.test"}, mail.Unavailable, "450: come back later"},
		{[]any{"spam@home.test"}, mail.Rejected, "554: looks like spam"},
	} {
		err := app.Failure("mail", note("to", c.to)...)
		assert.Equal(t, c.code, fault.CodeOf(err))
		assert.ErrorContains(t, err, c.want)
	}
	result := app.Call("mail", note("to", []any{"unknown@home.test", "kim@home.test", "busy@home.test"})...)
	assert.Equal(t, []any{"kim@home.test"}, result.List("accepted"))
	assert.Equal(t, []any{"unknown@home.test", "busy@home.test"}, result.List("rejected"))
	assert.Len(t, office.received(), 1)
}

func TestAServerThatRepeatsCredentialsDoesNotGetThemIntoAnError(t *testing.T) {
	office := serve(t)
	err := boot(t, office.port, office.trusted()+"auth: { user: kim, pass: a-wrong-password }").Failure("mail", note()...)
	assert.Equal(t, mail.Rejected, fault.CodeOf(err))
	assert.EqualError(t, err, "cannot send mail: the sign-in was refused: SMTP error 535 (5.7.8)")

	app := boot(t, office.port, office.trusted()+signedIn)
	err = app.Failure("mail", note("from", "forged@shop.test")...)
	assert.ErrorContains(t, err, "not owned by [redacted]:[redacted]")
	assert.NotContains(t, fault.Describe(err)+app.Stderr.String(), password)
}

func TestConnectionsAreSharedAndReplaced(t *testing.T) {
	office := serve(t)
	app := boot(t, office.port, office.trusted()+"pool: { maxConnections: 1, maxMessages: 5 }")
	moduletest.Parallel(12, func(int) bool { return app.Result("mail", note()...) != nil })
	connections, _ := office.counts()
	assert.Equal(t, 3, connections)

	office.hangUp()
	app.Call("mail", note()...)
	assert.Len(t, office.received(), 13)

	// The server may have taken a message that it did not confirm, so that one is not sent again.
	assert.Equal(t, mail.Unavailable, fault.CodeOf(app.Failure("mail", note("to", "cut@home.test")...)))
	assert.Len(t, office.received(), 14)
}

func TestASendDialsThroughTheHostAndOutlivesAnOutage(t *testing.T) {
	office := serve(t)
	app := moduletest.New(t, transport(office.port, office.trusted()), mail.Module)
	outage := app.Outage()
	outage.Set(true)
	assert.Equal(t, mail.Unavailable, fault.CodeOf(app.Boot().Failure("mail", note()...)))
	outage.Set(false)
	app.Call("mail", note()...)
	assert.Len(t, office.received(), 1)
}

func TestASilentServerTimesOut(t *testing.T) {
	_, port := listen(t)
	for _, settings := range []string{"", "secure: true", "starttls: never"} {
		err := boot(t, port, "timeout: 20ms\n"+settings).Failure("mail", note()...)
		assert.Equal(t, mail.Unavailable, fault.CodeOf(err))
		assert.ErrorContains(t, err, "timeout")
	}
}

func TestAnEndlessReplyIsCutOff(t *testing.T) {
	listener, port := listen(t)
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		for err == nil {
			_, err = io.WriteString(conn, "220-"+strings.Repeat("x", 1900)+"\r\n")
		}
	}()
	assert.Equal(t, mail.Unavailable, fault.CodeOf(boot(t, port, "timeout: 1h").Failure("mail", note()...)))
}

func TestACancelledSendEndsAndFreesItsConnection(t *testing.T) {
	office := serve(t)
	app := boot(t, office.port, office.trusted()+"timeout: 1h\npool: { maxConnections: 1 }")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-office.stalled
		cancel()
	}()
	_, err := app.Invoke(ctx, "mail", note("to", "stall@home.test")...)
	assert.Equal(t, fault.Cancelled, fault.CodeOf(err))
	app.Call("mail", note()...)
	assert.Len(t, office.received(), 1)
}

func TestBadSettingsAreRefusedAtTheStart(t *testing.T) {
	_, port := listen(t)
	problems := moduletest.New(t, transport(port, "timeout: 0s"), mail.Module).Compile().Diagnostics
	require.Len(t, problems, 1)
	assert.Contains(t, problems[0].String(), "not longer than zero")

	nobody := strings.Replace(transport(port, ""), "<shop@shop.test>", "", 1)
	assert.Contains(t, fault.Describe(moduletest.New(t, nobody, mail.Module).Run()), "'from' is not one email address")
}

func TestASendIsASpanWithNothingOfTheMessage(t *testing.T) {
	var exported kerneltest.Buffer
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&exported, r.Body) }))
	defer collector.Close()
	office := serve(t)
	require.NoError(t, kerneltest.New(t, `
kind: Telo.Application
metadata: { name: Shop }
imports: { Mail: builtin:mail@0.2.0, OTLP: builtin:otlp }
tracing:
  sinks: [{ kind: OTLP.TraceSink, endpoint: "`+collector.URL+`" }]
targets:
  - invoke: !ref mail
    inputs: { to: kim@home.test, subject: Private, text: Private }
---
`+transport(office.port, office.trusted()+signedIn), mail.Module, otlp.Module).Run())
	for _, shown := range []string{`"smtp"`, "server.address", "telo.mail.accepted"} {
		assert.Contains(t, exported.String(), shown)
	}
	for _, hidden := range []string{"kim@", "Private", password} {
		assert.NotContains(t, exported.String(), hidden)
	}
}
