package mail_test

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/mail"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	user     = "postmaster"
	password = "correct-horse-battery"
	signedIn = "auth: { user: " + user + ", pass: " + password + " }\n"
)

// delivery is a message as the server got it.
type delivery struct {
	from, user string
	to         []string
	raw        string
	tls, utf8  bool
}

// postOffice is an SMTP server on loopback. Addresses that begin with certain words make it misbehave.
type postOffice struct {
	*smtp.Server
	certificate *moduletest.Certificate
	port        int
	implicit    bool
	mechanisms  []string
	// stalled is told of a session that waits for the end of the test.
	stalled chan struct{}
	over    <-chan struct{}

	mu         sync.Mutex
	deliveries []delivery
	conns      map[net.Conn]bool
	signIns    int
}

func withoutTLS(o *postOffice) { o.TLSConfig = nil }

func listen(t *testing.T) (net.Listener, int) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener, listener.Addr().(*net.TCPAddr).Port
}

func serve(t *testing.T, options ...func(*postOffice)) *postOffice {
	o := &postOffice{
		certificate: moduletest.Issue(t, "mail.test", nil), mechanisms: []string{sasl.Plain},
		stalled: make(chan struct{}, 1), over: t.Context().Done(), conns: map[net.Conn]bool{},
	}
	o.Server = smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) { return &session{office: o, conn: c}, nil }))
	o.TLSConfig = &tls.Config{Certificates: []tls.Certificate{o.certificate.Certificate}}
	o.AllowInsecureAuth, o.MaxLineLength, o.ErrorLog = true, 1000, log.New(io.Discard, "", 0)
	for _, option := range options {
		option(o)
	}
	listener, port := listen(t)
	o.port = port
	if o.implicit {
		listener = tls.NewListener(listener, o.TLSConfig)
	}
	go func() { _ = o.Serve(listener) }()
	return o
}

// trusted is the setting by which a transport accepts the server's certificate.
func (o *postOffice) trusted() string {
	return fmt.Sprintf("tls: { ca: [{ pem: %q }] }\n", o.certificate.PEM)
}

func (o *postOffice) received() []delivery {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.deliveries)
}

// counts returns how many connections have named a sender, and how many sign-ins were begun.
func (o *postOffice) counts() (connections, signIns int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.conns), o.signIns
}

func (o *postOffice) hangUp() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for conn := range o.conns {
		conn.Close()
	}
}

type session struct {
	office  *postOffice
	conn    *smtp.Conn
	user    string
	current delivery
}

func (*session) Reset()                     {}
func (*session) Logout() error              { return nil }
func (s *session) AuthMechanisms() []string { return s.office.mechanisms }

func (s *session) Auth(mechanism string) (sasl.Server, error) {
	s.office.mu.Lock()
	defer s.office.mu.Unlock()
	s.office.signIns++
	if mechanism == sasl.Login {
		return &loginServer{check: s.check}, nil
	}
	return sasl.NewPlainServer(func(_, name, pass string) error { return s.check(name, pass) }), nil
}

func (s *session) check(name, pass string) error {
	if name != user || pass != password {
		return &smtp.SMTPError{Code: 535, EnhancedCode: smtp.EnhancedCode{5, 7, 8}, Message: pass + " " + base64.StdEncoding.EncodeToString([]byte(pass))}
	}
	s.user = name
	return nil
}

func (s *session) Mail(from string, options *smtp.MailOptions) error {
	s.office.mu.Lock()
	defer s.office.mu.Unlock()
	s.office.conns[s.conn.Conn()] = true
	_, isTLS := s.conn.TLSConnectionState()
	s.current = delivery{from: from, user: s.user, tls: isTLS, utf8: options.UTF8}
	if strings.HasPrefix(from, "forged") {
		return &smtp.SMTPError{Code: 553, Message: "not owned by " + user + ":" + password}
	}
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	switch local, _, _ := strings.Cut(to, "@"); local {
	case "unknown":
		return &smtp.SMTPError{Code: 550, Message: "no such mailbox"}
	case "busy":
		return &smtp.SMTPError{Code: 450, Message: "come back later"}
	case "stall":
		s.office.stalled <- struct{}{}
		<-s.office.over
	}
	s.current.to = append(s.current.to, to)
	return nil
}

func (s *session) Data(r io.Reader) error {
	raw, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	if strings.HasPrefix(s.current.to[0], "spam") {
		return &smtp.SMTPError{Code: 554, Message: "looks like spam"}
	}
	s.current.raw = string(raw)
	s.office.mu.Lock()
	defer s.office.mu.Unlock()
	s.office.deliveries = append(s.office.deliveries, s.current)
	if strings.HasPrefix(s.current.to[0], "cut") {
		return s.conn.Conn().Close()
	}
	return nil
}

type loginServer struct {
	check func(name, pass string) error
	name  string
}

func (l *loginServer) Next(response []byte) (challenge []byte, done bool, err error) {
	switch {
	case response == nil:
		return []byte("User Name"), false, nil
	case l.name == "":
		l.name = string(response)
		return []byte("Password"), false, nil
	}
	return nil, true, l.check(l.name, string(response))
}

func transport(port int, settings string) string {
	return fmt.Sprintf("kind: Mail.Smtp\nmetadata: { name: mail }\nhost: 127.0.0.1\nport: %d\nfrom: Shop <shop@shop.test>\n%s", port, settings)
}

func boot(t *testing.T, port int, settings string) *moduletest.App {
	return moduletest.New(t, transport(port, settings), mail.Module).Boot()
}

// note returns the inputs of a small message, with some replaced or added.
func note(changes ...any) (inputs []any) {
	for key, v := range value.MapOf("to", "kim@home.test", "subject", "Hello", "text", "Hi").Merge(value.MapOf(changes...)).All() {
		inputs = append(inputs, key, v)
	}
	return inputs
}

func named(name, address string) *value.Map { return value.MapOf("name", name, "address", address) }

func file(name, contentType string, content []byte) *value.Map {
	return value.MapOf("filename", name, "contentType", contentType, "content", content)
}
