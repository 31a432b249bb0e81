//go:build e2e

package e2e

import (
	"io"
	"net"
	"net/mail"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// mailServer is an SMTP server on loopback. It turns senders away until it is opened.
type mailServer struct {
	port     string
	open     atomic.Bool
	refusals atomic.Int64

	mu sync.Mutex
	// received has the recipient, the subject and the text of each mail, by its Message-ID.
	received map[string]string
}

func startMailServer(t *testing.T) *mailServer {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	m := &mailServer{received: map[string]string{}}
	_, m.port, _ = net.SplitHostPort(listener.Addr().String())
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return m, nil }))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return m
}

func (m *mailServer) variables() []v1alpha1.EnvVar {
	return []v1alpha1.EnvVar{{Name: "MAIL_HOST", Value: "127.0.0.1"}, {Name: "MAIL_PORT", Value: m.port}, {Name: "MAIL_STARTTLS", Value: "never"}}
}

func (*mailServer) Reset()                               {}
func (*mailServer) Logout() error                        { return nil }
func (*mailServer) Rcpt(string, *smtp.RcptOptions) error { return nil }

func (m *mailServer) Mail(string, *smtp.MailOptions) error {
	if m.open.Load() {
		return nil
	}
	m.refusals.Add(1)
	return &smtp.SMTPError{Code: 451, Message: "try again later"}
}

func (m *mailServer) Data(raw io.Reader) error {
	message, err := mail.ReadMessage(raw)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(message.Body)
	m.mu.Lock()
	defer m.mu.Unlock()
	header := message.Header
	m.received[header.Get("Message-ID")] = header.Get("To") + " " + header.Get("Subject") + ": " + strings.TrimSpace(string(text))
	return err
}

func (s *shop) awaitMail(id string) (found string) {
	s.Helper()
	require.Eventually(s, func() bool {
		s.mail.mu.Lock()
		defer s.mail.mu.Unlock()
		found = s.mail.received["<"+id+"@orders.example.com>"]
		return found != ""
	}, 3*time.Minute, 50*time.Millisecond, id)
	return found
}

// receiptsOutliveAnOutage expects that three orders were placed, and a fourth was refused.
func (s *shop) receiptsOutliveAnOutage() {
	require.Eventually(s, func() bool { return s.mail.refusals.Load() > 0 }, time.Minute, 50*time.Millisecond)
	s.mail.open.Store(true)
	// The test need not sit out the backoff that they have earned.
	_, err := s.database.Exec(s.Context(), "UPDATE jobs SET visible_at = now() WHERE state = 'pending'")
	require.NoError(s, err)
	for _, order := range []string{"1", "2", "3"} {
		assert.Equal(s, "<ada@example.com> Your order A-"+order+": Thank you. We send it once its 500 cents are paid.", s.awaitMail("receipt-"+order))
	}
	var stored int
	require.NoError(s, s.database.QueryRow(s.Context(), "SELECT count(*) FROM jobs").Scan(&stored))
	assert.Equal(s, 3, stored)
}

// anOrderIsFulfilledAcrossAnUpdate expects that 300 cents of the first order are left to pay.
func (s *shop) anOrderIsFulfilledAcrossAnUpdate(customerToken, clerkToken string) {
	ship := func(token string) string {
		return s.client("Authorization", "Bearer "+token)("POST /shipments", `{"order":1,"tracking":"T-77"}`)
	}
	assert.Regexp(s, "^409", ship(clerkToken))
	const rest = `{"id":"p-3","order":1,"cents":300}`
	assert.Regexp(s, "^200", s.providerAt(time.Now(), rest)("POST /payments", rest))
	assert.Contains(s, s.awaitMail("packing-1"), "We have your payment")

	s.setEnv("orders", append(s.mail.variables(), v1alpha1.EnvVar{Name: "CLOSE_AFTER", Value: "1s"})...)
	s.await("orders", v1alpha1.ReadyCondition)
	assert.Regexp(s, "^403", ship(customerToken))
	// The run begins to wait only after its mail has been stored.
	require.Eventually(s, func() bool { return strings.HasPrefix(ship(clerkToken), "202") }, time.Minute, 50*time.Millisecond)
	assert.Regexp(s, "^409", ship(clerkToken))
	assert.Contains(s, s.awaitMail("shipped-1"), "It is on its way as T-77.")
	s.awaitMail("closed-1")
	assert.Contains(s, s.client("Authorization", "Bearer "+customerToken)("GET /api/orders", ""), `"paid":500,"status":"closed"`)
}
