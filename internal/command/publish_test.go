package command

import (
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/telo-operator/telo-operator/internal/kernel/remote/registrytest"
)

// registry starts a private one at $REGISTRY. As $DOCKER_CONFIG, the folder logged-in opens it, and expired does not.
func registry(ts *testscript.TestScript, _ bool, _ []string) {
	server := registrytest.New("right-password")
	ts.Defer(server.Close)
	for folder, password := range map[string]string{"logged-in": "right-password", "expired": "old-password"} {
		ts.Check(os.Mkdir(ts.MkAbs(folder), 0o700))
		ts.Check(os.WriteFile(ts.MkAbs(folder+"/config.json"), server.DockerConfig(password), 0o600))
	}
	ts.Check(os.WriteFile(ts.MkAbs("registry.pem"), server.CertificatePEM(), 0o600))
	ts.Setenv("SSL_CERT_FILE", ts.MkAbs("registry.pem"))
	ts.Setenv("REGISTRY", server.Host)
}

// paste TEMPLATE FILE writes a file in which the last output stands for PRINTED.
func paste(ts *testscript.TestScript, _ bool, args []string) {
	text := strings.ReplaceAll(ts.ReadFile(args[0]), "PRINTED", strings.TrimSpace(ts.ReadFile("stdout")))
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(text), 0o600))
}
