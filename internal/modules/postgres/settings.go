package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
)

// pgx completes a connection string from the process's environment and home folder, and opens the files
// that it names. None of those are the application's, and pgx has no way to turn that off. So the
// parameters are taken out of the string here, completed from the application's environment, and all
// handed to pgx, which then finds nothing left to look up. It still reads the credentials, the hosts and
// the database of a URL, and gives each setting its meaning.

// parameters are those that pgx gets, with the variable and the default for each. Others are meant
// for other clients, and are ignored as in Telo.
var parameters = map[string]struct{ variable, fallback string }{
	"host":                 {"PGHOST", "localhost"},
	"port":                 {"PGPORT", "5432"},
	"user":                 {"PGUSER", "postgres"},
	"password":             {"PGPASSWORD", ""},
	"dbname":               {"PGDATABASE", ""},
	"connect_timeout":      {"PGCONNECT_TIMEOUT", "0"},
	"target_session_attrs": {"PGTARGETSESSIONATTRS", "any"},
	"sslcertmode":          {"PGSSLCERTMODE", "allow"},
	"sslsni":               {"PGSSLSNI", "1"},
	"sslnegotiation":       {"PGSSLNEGOTIATION", "postgres"},
	"channel_binding":      {"PGCHANNELBINDING", "prefer"},
	"require_auth":         {"PGREQUIREAUTH", ""},
	"min_protocol_version": {"PGMINPROTOCOLVERSION", ""},
	"max_protocol_version": {"PGMAXPROTOCOLVERSION", ""},
}

// sessionParameters are those that the server gets, with the variable for each.
var sessionParameters = map[string]string{
	"application_name": "PGAPPNAME", "options": "PGOPTIONS", "timezone": "PGTZ",
	"search_path": "", "statement_timeout": "", "lock_timeout": "", "idle_in_transaction_session_timeout": "",
}

var (
	urlParts = lazy.Regexp(`(?s)^(?i:postgres(?:ql)?)://(?:(?P<user>[^:/?]*)(?::(?P<password>[^/]*))?@)?` +
		`(?P<hosts>[^/?]*)(?:/(?P<dbname>[^?]*))?(?:\?(?P<query>.*))?$`)
	namesPort = lazy.Regexp(`:[^\]]+$|,`)
	keyword   = lazy.Regexp(`(?s)^(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^'\s\\]|\\.)(?:[^\s\\]|\\.)*|$))\s*`)
	escaped   = lazy.Regexp(`(?s)\\(.)`)

	errMalformed = errors.New("expected postgres://user:password@host:port/database with special characters percent-encoded, or settings such as host=db user=app")
)

// settings are what a connection string and the application's environment say.
type settings struct {
	// base is a URL without parameters, and inBase tells the settings that it holds.
	base   string
	inBase map[string]bool
	// written holds the string's parameters, by their names in lower case.
	written map[string]string
	env     map[string]string
}

// readSettings keeps the text, which may hold a password anywhere, out of its errors.
func readSettings(text string, env map[string]string) (*settings, error) {
	s := &settings{base: "postgres:///", written: map[string]string{}, env: env}
	read := s.readKeywords
	if text = strings.TrimSpace(text); urlParts().MatchString(text) {
		read = s.readURL
	}
	if err := read(text); err != nil {
		return nil, err
	}
	for _, name := range []string{"passfile", "service", "servicefile"} {
		if s.written[name] != "" {
			return nil, fmt.Errorf("'%s' is not supported; put the settings in the URL, or in PGUSER and PGPASSWORD", name)
		}
	}
	if s.get("gssencmode", "PGGSSENCMODE") == "require" {
		return nil, errors.New("GSSAPI encryption is not supported; use sslmode")
	}
	return s, nil
}

func (s *settings) readURL(text string) error {
	match := urlParts().FindStringSubmatch(text)
	part := func(name string) string { return match[urlParts().SubexpIndex(name)] }
	// The credentials end at the last @, and pgx would end them at the first.
	credentials := strings.ReplaceAll(part("user")+":"+part("password"), "@", "%40")
	s.base = "postgres://" + credentials + "@" + part("hosts") + "/" + part("dbname")
	s.inBase = map[string]bool{
		"user": part("user") != "", "password": part("password") != "", "dbname": part("dbname") != "",
		"host": part("hosts") != "" && part("hosts")[0] != ':', "port": namesPort().MatchString(part("hosts")),
	}
	query, err := url.ParseQuery(part("query"))
	if err != nil {
		return errors.New("the parameters after '?' are malformed")
	}
	for name, values := range query {
		s.written[strings.ToLower(name)] = values[len(values)-1]
	}
	return nil
}

func (s *settings) readKeywords(text string) error {
	if text == "" {
		return errMalformed
	}
	for text != "" {
		match := keyword().FindStringSubmatch(text)
		if match == nil {
			return errMalformed
		}
		s.written[strings.ToLower(match[1])] = escaped().ReplaceAllString(match[2]+match[3], "$1")
		text = text[len(match[0]):]
	}
	return nil
}

// get returns a parameter, or else its variable.
func (s *settings) get(name, variable string) string { return cmp.Or(s.written[name], s.env[variable]) }

// address returns the URL for pgx, which names no file.
func (s *settings) address(security tlsSettings) string {
	query := url.Values{"sslmode": {security.mode}}
	for _, name := range []string{"passfile", "servicefile", "sslrootcert", "sslcert", "sslkey", "sslpassword"} {
		query.Set(name, "")
	}
	fallbacks := map[string]string{"user": s.env["USER"], "host": s.get("hostaddr", "PGHOSTADDR")}
	for name, parameter := range parameters {
		if s.written[name] != "" || !s.inBase[name] {
			query.Set(name, cmp.Or(s.get(name, parameter.variable), fallbacks[name], parameter.fallback))
		}
	}
	// To pgx, a + is no space.
	return s.base + "?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}

// session returns what the server is told.
func (s *settings) session() map[string]string {
	told := map[string]string{"client_encoding": "UTF8"}
	for name, variable := range sessionParameters {
		if text := s.get(name, variable); text != "" {
			told[name] = text
		}
	}
	return told
}
