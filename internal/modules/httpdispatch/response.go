package httpdispatch

import (
	"strings"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Response is what a transport sends.
type Response struct {
	Status int
	// ContentType is empty for a response without content.
	ContentType string
	// Headers may be nil. Of names that differ only in case, the last counts, except for Set-Cookie.
	Headers *value.Map
	// Body is nil for none. Text, bytes and a stream are sent as they are, and the rest as JSON.
	Body any
	// Negotiated is set if another Accept header could have given another response.
	Negotiated bool
}

// Plain returns a response whose media type follows from its body.
func Plain(status int, body any) Response {
	response := Response{Status: status, ContentType: "application/json; charset=utf-8", Body: body}
	switch body.(type) {
	case nil:
		response.ContentType = ""
	case string:
		response.ContentType = "text/plain; charset=utf-8"
	case []byte, *value.Stream:
		response.ContentType = "application/octet-stream"
	}
	return response
}

// label is a declared media type, prepared for matching and sending.
type label struct {
	// essence is the type in lower case without parameters, and family is its range, such as text/*.
	essence, family string
	// ofBytes and ofText are the values of Content-Type.
	ofBytes, ofText string
	isJSON          bool
}

func labelOf(mediaType string) label {
	l := label{essence: Essence(mediaType), ofBytes: mediaType, ofText: mediaType}
	major, _, _ := strings.Cut(l.essence, "/")
	l.family, l.isJSON = major+"/*", strings.Contains(l.essence, "json")
	if l.isJSON && !strings.Contains(mediaType, "charset") {
		l.ofText += "; charset=utf-8"
	}
	return l
}

// Essence returns a media type in lower case, without its parameters.
func Essence(mediaType string) string {
	essence, _, _ := strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(essence))
}

func (l label) respond(body any) Response {
	switch body.(type) {
	case []byte, *value.Stream:
		return Response{ContentType: l.ofBytes, Body: body}
	case nil:
		if l.isJSON {
			body = "null"
		}
	}
	return Response{ContentType: l.ofText, Body: body}
}

func isRaw(body any) bool {
	switch body.(type) {
	case string, []byte, *value.Stream:
		return true
	}
	return false
}
