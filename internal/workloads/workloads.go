// Package workloads holds the applications that the benchmarks run. Those that run beside Telo 0.81 use
// nothing that it lacks.
package workloads

import (
	_ "embed"
	"fmt"
	"strings"
)

// Port is the one that the servers declare.
const Port = "8845"

// HelloPath is the route of Hello and Contract.
const HelloPath = "/v1/hello?name=World"

var (
	// Hello has one route that echoes a query parameter.
	//
	//go:embed hello.yaml
	Hello string
	// Notes creates, reads and lists the rows of a SQLite table.
	//
	//go:embed notes.yaml
	Notes string
	// Basket evaluates expressions that loop over a large body.
	//
	//go:embed basket.yaml
	Basket string
)

// Contract is Hello with an input contract on its handler, which is its last document.
func Contract() string {
	return Hello + `inputType:
  kind: Telo.JsonSchema
  schema: { type: object, required: [name], properties: { name: { type: string, minLength: 1 } } }
`
}

// PostgresNotes is Notes on a PostgreSQL database that has the table already.
func PostgresNotes(url string) string {
	return strings.NewReplacer(
		"SQLite: oci://ghcr.io/telorun/sqlite@0.2.1", "Postgres: builtin:postgres@0.2.1",
		"SQLite.Connection", "Postgres.Connection",
		`file: ":memory:"`, "connectionString: "+url,
		"  - !ref seed\n", "",
		"VALUES (?, ?)", "VALUES ($1, $2)",
		"id = ?", "id = $1",
	).Replace(Notes)
}

// Traced is Hello with every span sent to a collector.
func Traced(collector string) string {
	return strings.Replace(Hello, "imports:\n", `tracing:
  sinks: [{ kind: OTLP.TraceSink, endpoint: "`+collector+`/v1/traces" }]
imports:
  OTLP: builtin:otlp
`, 1)
}

// Issuer and Audience are those that Authenticated asks of a token.
const (
	Issuer   = "https://id.example.com"
	Audience = "hello"
)

// Authenticated is Hello for the bearers of a JWT that the owner of an ES256 key has signed.
func Authenticated(publicJWK string) string {
	return strings.NewReplacer("imports:\n", `imports:
  Bearer: builtin:auth-bearer
  Jose: builtin:jose
`, "    mount: !ref api\n", `    mount: !ref api
    authentication:
      verifiers:
        - from: { kind: Http.FromAuthorization, schemes: [Bearer] }
          verifier:
            kind: Bearer.Jwt
            keys: { kind: Jose.KeySet, keys: [`+publicJWK+`] }
            algorithms: [ES256]
            issuer: `+Issuer+`
            audience: `+Audience+`
`).Replace(Hello)
}

// Failing never initializes in a manager that has no folder for applications' files.
func Failing() string { return strings.Replace(Notes, `":memory:"`, "notes.db", 1) }

// Resources has so many independent resources, each with an expression of its own.
func Resources(count int) string {
	return repeat(count, func(i int) string {
		return fmt.Sprintf("kind: Run.Value\nmetadata: { name: r%d }\nvalue: !cel \"module.version + '-%[1]d'\"\n", i)
	}, importRun)
}

// Chain has so many resources, each of which reads the one that is declared after it.
func Chain(count int) string {
	return repeat(count, func(i int) string {
		source := fmt.Sprintf("!cel resources.r%d.baseUrl", i+1)
		if i == count-1 {
			source = "https://example.com"
		}
		return fmt.Sprintf("kind: Client.Client\nmetadata: { name: r%d }\nbaseUrl: %s\n", i, source)
	}, "Client: oci://ghcr.io/telorun/http-client@0.21.2")
}

// Types has so many different types of five fields, each the contract of one resource.
func Types(count int) string {
	return repeat(count, func(i int) string {
		return fmt.Sprintf(`kind: Telo.JsonSchema
metadata: { name: Order%d }
schema:
  type: object
  required: [id, quantity]
  properties:
    id: { type: string, minLength: 1, maxLength: 40 }
    quantity: { type: integer, minimum: 1 }
    price: { type: number, exclusiveMinimum: 0 }
    unit: { enum: [piece, box], default: piece }
    gift%[1]d: { type: boolean }
---
kind: Run.Value
metadata: { name: take%[1]d }
inputType: !ref Order%[1]d
value: !cel inputs.id
`, i)
	}, importRun)
}

const importRun = "Run: oci://ghcr.io/telorun/run@0.25.0"

func application(imported string) string {
	return "kind: Telo.Application\nmetadata: { name: Generated, version: 1.0.0 }\nimports:\n  " + imported + "\n"
}

func repeat(count int, document func(int) string, imported string) string {
	documents := []string{application(imported)}
	for i := range count {
		documents = append(documents, document(i))
	}
	return strings.Join(documents, "---\n")
}
