package workloads

import (
	"fmt"
	"net/http"
	"strings"
)

// Request is a GET, or a POST if it has a body, which is JSON.
type Request struct{ Path, Body string }

// Method returns the request's method.
func (r Request) Method() string {
	if r.Body != "" {
		return http.MethodPost
	}
	return http.MethodGet
}

// The requests of Hello and its variants, and of Notes.
var (
	Greet      = Request{Path: HelloPath}
	CreateNote = Request{Path: "/v1/notes", Body: `{"title":"Water the thyme","stars":4}`}
	ReadNote   = Request{Path: "/v1/notes/500"}
	ListNotes  = Request{Path: "/v1/notes"}
)

// PriceBasket is a request of Basket with so many lines.
func PriceBasket(count int) Request {
	units, labels := []string{"piece", "box", "kg"}, []string{``, `"fragile"`, `"gift","cold"`, `"gift"`}
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprintf(`{"sku":"A-%05d","quantity":%d,"price":%d.5,"unit":%q,"labels":[%s]}`,
			i*37, 1+i%9, i%70, units[i%len(units)], labels[i%len(labels)])
	}
	return Request{Path: "/v1/quotes", Body: `{"country":"NL","lines":[` + strings.Join(lines, ",") + `]}`}
}
