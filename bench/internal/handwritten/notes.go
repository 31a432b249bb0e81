package handwritten

import (
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

type note struct {
	ID    int    `json:"id"`
	Title string `json:"title"`
	Stars int    `json:"stars"`
}

func scanNote(row pgx.CollectableRow) (n note, _ error) {
	err := row.Scan(&n.ID, &n.Title, &n.Stars)
	return n, err
}

// Notes creates, reads and lists the rows of a table of its own, which it expects to find. It keeps the
// defaults of pgx, which prepare each statement once. An error of Query comes back from its rows too.
func Notes(pool *pgxpool.Pool) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/notes", func(w http.ResponseWriter, request *http.Request) {
		var given note
		if err := json.NewDecoder(request.Body).Decode(&given); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		rows, _ := pool.Query(request.Context(), "INSERT INTO notes (title, stars) VALUES ($1, $2) RETURNING id, title, stars", given.Title, given.Stars)
		created, err := pgx.CollectOneRow(rows, scanNote)
		respond(w, http.StatusCreated, created, err)
	})
	routes.HandleFunc("GET /v1/notes/{id}", func(w http.ResponseWriter, request *http.Request) {
		id, err := strconv.Atoi(request.PathValue("id"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		rows, _ := pool.Query(request.Context(), "SELECT id, title, stars FROM notes WHERE id = $1", id)
		found, err := pgx.CollectOneRow(rows, scanNote)
		respond(w, http.StatusOK, found, err)
	})
	routes.HandleFunc("GET /v1/notes", func(w http.ResponseWriter, request *http.Request) {
		rows, _ := pool.Query(request.Context(), "SELECT id, title, stars FROM notes ORDER BY id LIMIT 20")
		listed, err := pgx.CollectRows(rows, scanNote)
		respond(w, http.StatusOK, listed, err)
	})
	return routes
}

func respond[T any](w http.ResponseWriter, status int, body T, err error) {
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails if the client has left.
}
