package httpclient

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/internal/charset"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const contentType = "content-type"

type callInputs struct {
	URL                        string `telo:"url"`
	Method                     string
	Query, Headers             *value.Map
	Body                       any
	BodyEncoding, ResponseType string
}

// message is what a call asks to send. Its headers have names in lower case, and text as values.
type message struct {
	callInputs
	// url lacks Query.
	url *url.URL
	// defaults are the headers that a credential may replace.
	defaults *value.Map
	// payload is nil, bytes or a stream.
	payload any
}

func newMessage(inputs *value.Map, client clientConfig, asJSON func(any) ([]byte, error)) (m message, err error) {
	if err := value.Decode(inputs, &m.callInputs); err != nil {
		return m, err
	}
	if m.url, err = locate(client.BaseURL, m.URL); err != nil {
		return m, err
	}
	m.Method = strings.ToUpper(cmp.Or(m.Method, http.MethodGet))
	m.Query, m.Headers, m.defaults = asTexts(m.Query, unchanged), asTexts(m.Headers, strings.ToLower), asTexts(client.Headers, strings.ToLower)
	declared := cmp.Or(m.Headers.Text(contentType), m.defaults.Text(contentType))
	implied, err := m.encodeBody(declared, asJSON)
	if declared == "" && implied != "" {
		m.defaults.Set(contentType, implied)
	}
	return m, err
}

// encodeBody sets the payload, and returns the media type that suits it.
func (m *message) encodeBody(declaredType string, asJSON func(any) ([]byte, error)) (mediaType string, err error) {
	const binary = "application/octet-stream"
	switch body := m.Body.(type) {
	case nil:
		return "", nil
	case []byte, *value.Stream:
		m.payload = body
		return binary, nil
	case string:
		if m.BodyEncoding != "base64" {
			return "text/plain;charset=UTF-8", m.setText([]byte(body), declaredType)
		}
		if m.payload, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(body, "=\r\n")); err != nil {
			return "", fmt.Errorf("the body is not base64: %w", err)
		}
		return binary, nil
	case *value.Map:
		if strings.Contains(declaredType, "application/x-www-form-urlencoded") {
			m.payload = []byte(encodeForm(body))
			return declaredType, nil
		}
	}
	text, err := asJSON(m.Body)
	if err != nil {
		return "", err
	}
	return "application/json", m.setText(text, declaredType)
}

func (m *message) setText(text []byte, declaredType string) (err error) {
	if m.payload, err = charset.Encode(text, declaredType); err != nil {
		return fmt.Errorf("the body cannot be sent in its charset: %w", err)
	}
	return nil
}

func (m *message) isStreamed() bool {
	_, isStream := m.payload.(*value.Stream)
	return isStream
}

// outgoing lays what a credential has granted between the client's settings and the call's own.
func (m *message) outgoing(granted *value.Map) outgoing {
	credentials := asTexts(granted.Map("headers"), strings.ToLower)
	return outgoing{
		method:      m.Method,
		url:         withQuery(m.url, granted.Map("query").Merge(m.Query)),
		headers:     m.defaults.Merge(credentials).Merge(m.Headers),
		credentials: credentials,
		payload:     m.payload,
	}
}

func unchanged(name string) string { return name }

// asTexts leaves out nulls, which is how an expression says that a field is not set.
func asTexts(fields *value.Map, rename func(string) string) *value.Map {
	texts := value.NewMap(fields.Len() + 1)
	for name, v := range fields.All() {
		if text, err := value.Text(v); v != nil && err == nil {
			texts.Set(rename(name), text)
		}
	}
	return texts
}
