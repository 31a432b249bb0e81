// Package httpsignature finds the signatures of a request, and puts together the bytes that they are of. It verifies none.
package httpsignature

import (
	_ "embed"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "http-signature".
var Module = kernel.Module{Name: "http-signature", Versions: "<0.2.0", Manifest: manifest}

// Request is what a signature may cover.
type Request struct {
	Method string
	// TargetURI is the whole URL, with its path and query as they were sent.
	TargetURI string `telo:"targetUri"`
	// Headers has names in lower case, and the values of a repeated one joined.
	Headers *value.Map
	Body    []byte
}

// Signed is the signatures of a request, with what it claims of them. No error of this package quotes the request.
type Signed struct {
	Base             []byte
	Signatures       [][]byte
	KeyID, Algorithm string
	Created, Expires time.Time
}

// lastSecond is the end of the year 9999, past which no time can be written.
const lastSecond = 253402300799
