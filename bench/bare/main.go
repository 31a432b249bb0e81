// Command bare answers the hello route with net/http alone. No runtime built on it can be faster.
package main

import (
	"io"
	"log"
	"net/http"
	"os"
)

func main() {
	http.HandleFunc("GET /v1/hello", func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"greeting":"Hello `+request.URL.Query().Get("name")+`!"}`)
	})
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}
