package httpdispatch

import (
	"net/http"

	"github.com/telo-operator/telo-operator/kernel/value"
)

const problemType = "application/problem+json"

// Problem is an error as a client is told of it (RFC 9457). All but its status may be unset.
type Problem struct {
	Status int
	// Detail is text that was written for people to see, and never an error's own message.
	Detail string
	Code   string
	Data   any
}

// Response returns the problem as a whole response.
func (p Problem) Response() Response {
	body := value.NewMap(6)
	for name, member := range p.members().All() {
		if member != nil {
			body.Set(name, member)
		}
	}
	return Response{Status: p.Status, ContentType: problemType + "; charset=utf-8", Body: body}
}

// members is the variable `problem`, which has null for what is unset.
func (p Problem) members() *value.Map {
	return value.MapOf("type", "about:blank", "title", orNull(titleOf(p.Status)), "status", int64(p.Status),
		"detail", orNull(p.Detail), "code", orNull(p.Code), "data", p.Data)
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// titleOf returns the phrase of RFC 9110, where package http has kept an older one.
func titleOf(status int) string {
	switch status {
	case http.StatusRequestEntityTooLarge:
		return "Content Too Large"
	case http.StatusRequestURITooLong:
		return "URI Too Long"
	case http.StatusRequestedRangeNotSatisfiable:
		return "Range Not Satisfiable"
	case http.StatusUnprocessableEntity:
		return "Unprocessable Content"
	case http.StatusTeapot:
		return ""
	}
	return http.StatusText(status)
}
