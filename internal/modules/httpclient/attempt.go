package httpclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// outgoing is a request that is ready to be sent.
type outgoing struct {
	method  string
	url     *url.URL
	headers *value.Map
	// credentials are the headers that came from the client's credential.
	credentials *value.Map
	payload     any
}

// attempt sends a request, follows its redirects and reads the response, within the timeout. A body
// that is streamed may take longer: it ends when it is closed, or with the call.
func (c *call) attempt(ctx context.Context, out outgoing) (answer *response, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(c.Timeout, func() { cancel(errTimeout) })
	defer timer.Stop()
	release := func() { cancel(errors.New("the response is closed")) }
	defer func() {
		if err != nil && errors.Is(context.Cause(ctx), errTimeout) {
			err = networkFailure(errTimeout, out.url)
		}
		if err != nil || c.ResponseType != "stream" {
			release()
		}
	}()

	answer, body, err := c.follow(ctx, out)
	if err != nil {
		return nil, err
	}
	if c.ResponseType == "stream" {
		answer.body = streamOf(body, release)
	} else if answer.body, err = c.read(ctx, answer, body); err != nil {
		return nil, err
	}
	if answer.succeeded, err = c.classify(ctx, "success", c.Success, answer, answer.status < http.StatusBadRequest); err != nil {
		answer.discard()
		return nil, err
	}
	return answer, nil
}

// exchange makes one round trip. The caller closes the body.
func (c *call) exchange(ctx context.Context, out outgoing) (*response, io.ReadCloser, error) {
	sent, err := out.prepare(ctx)
	if err != nil {
		return nil, nil, err
	}
	received, err := c.transport.RoundTrip(sent)
	if err == nil {
		return &response{status: received.StatusCode, headers: headersOf(received), cookies: cookiesOf(received)}, received.Body, nil
	}
	if source, isUpload := sent.Body.(*upload); isUpload && source.failure.Load() != nil {
		return nil, nil, *source.failure.Load()
	}
	return nil, nil, networkFailure(err, out.url)
}

func (out outgoing) prepare(ctx context.Context) (*http.Request, error) {
	var body io.Reader
	switch payload := out.payload.(type) {
	case []byte:
		body = bytes.NewReader(payload)
	case *value.Stream:
		body = &upload{ReadCloser: payload.Reader(ctx)}
	}
	sent, err := http.NewRequestWithContext(ctx, out.method, out.url.String(), body)
	if has[*url.Error](err) {
		return nil, errInvalidURL
	} else if err != nil {
		return nil, err
	}
	sent.Header.Set("Accept", "*/*")
	sent.Header.Set("User-Agent", "telo")
	if user := out.url.User; user != nil {
		password, _ := user.Password()
		sent.SetBasicAuth(user.Username(), password)
	}
	for _, name := range out.headers.Keys() {
		if err := setHeader(sent, name, out.headers.Text(name)); err != nil {
			return nil, err
		}
	}
	return sent, nil
}

func setHeader(sent *http.Request, name, text string) (err error) {
	switch name {
	case "host":
		sent.Host = text
	case "content-length":
		if _, isUpload := sent.Body.(*upload); isUpload {
			if sent.ContentLength, err = strconv.ParseInt(text, 10, 64); err != nil {
				err = errors.New("it is not a whole number")
			}
		}
	case "connection", "keep-alive", "transfer-encoding", "upgrade":
		// Framing is the transport's. Over HTTP/2 it would refuse these, and quote them.
		if name == "connection" && strings.EqualFold(text, "close") {
			sent.Close = true
		}
	case "accept-encoding":
		// The transport decompresses only what it has asked for itself.
		if text == "identity" {
			sent.Header.Set(name, text)
		}
	default:
		err = addHeader(sent.Header, name, text)
	}
	if err != nil {
		return fmt.Errorf("the header %q is invalid: %w", name, err)
	}
	return nil
}

func addHeader(header http.Header, name, text string) error {
	// A token that was read from a file often ends with a line break.
	if text = textproto.TrimString(text); !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(text) {
		return errors.New("it holds a character that a header cannot")
	}
	header.Set(name, text)
	return nil
}
