// Command bare answers the benchmarks' routes with hand-written handlers that check and log nothing.
//
//	bare ADDRESS [POSTGRES_URL]
package main

import (
	"context"
	"log"
	"net/http"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/telo-operator/telo-operator/bench/internal/handwritten"
)

// connections is the default size of a Postgres.Connection's pool.
const connections = 10

func main() {
	routes := handwritten.Hello()
	if len(os.Args) > 2 {
		config, err := pgxpool.ParseConfig(os.Args[2])
		if err != nil {
			log.Fatal(err)
		}
		config.MaxConns = connections
		pool, err := pgxpool.NewWithConfig(context.Background(), config)
		if err != nil {
			log.Fatal(err)
		}
		routes = handwritten.Notes(pool)
	}
	log.Fatal(http.ListenAndServe(os.Args[1], routes))
}
