// Package handwritten has the routes of the workloads as plain Go, to compare the kernel with.
package handwritten

import (
	"io"
	"net/http"
)

// Hello answers with net/http alone. No runtime built on it can be faster.
func Hello() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /v1/hello", func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"greeting":"Hello `+request.URL.Query().Get("name")+`!"}`)
	})
	return routes
}
