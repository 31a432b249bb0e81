package httpserver_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestTheSocketIsWrittenAsItsVersionHasIt(t *testing.T) {
	for _, c := range []struct{ version, fields, problem string }{
		{"", "port: 8080\nbaseUrl: http://a.test\nnote: ignored", ""},
		{"", "listen: { port: 8080 }", ""},
		{"0.37.1", "host: 127.0.0.1\nport: 8080", ""},
		{present, "listen: { address: 127.0.0.1, port: 8080 }", ""},
		{"", "listen: { port: 8080 }\nhost: 127.0.0.1", `^RESOURCE_RULE_VIOLATED .*HTTP_SERVER_LISTEN_MOVED`},
		{"0.38.0", "port: 8080", `^RESOURCE_RULE_VIOLATED .*HTTP_SERVER_LISTEN_MOVED`},
		{"0.38.0", "listen: { port: 8080 }\nbaseUrl: http://a.test", `^SCHEMA_VIOLATION .*no field 'baseUrl'`},
		{present, "listen: { port: 8080 }\ncorse: {}", `^SCHEMA_VIOLATION .*did you mean 'cors'`},
		{present, "", `^SCHEMA_VIOLATION .*'listen'`},
	} {
		problems := pinned(t, c.version, c.fields+"\nmounts: []").problems()
		if c.problem == "" {
			assert.Empty(t, problems, c.fields)
		} else {
			assert.Regexp(t, c.problem, problems, c.fields)
		}
	}
}

func TestAServerReportsItsLocalURL(t *testing.T) {
	for address, want := range map[string]string{
		"0.0.0.0": "http://localhost:8080", "::": "http://localhost:8080", "127.0.0.1": "http://127.0.0.1:8080", "::1%lo": "http://[::1]:8080",
	} {
		s := pinned(t, present, "listen: { address: '"+address+`', port: 8080 }
mounts:
  - mount:
      kind: Http.Api
      routes:
        - request: { method: GET, path: / }
          handler: !ref probe
          returns: [{ status: 204 }]
`)
		var reported any
		s.handle = func(_ context.Context, inputs *value.Map) (any, error) {
			reported = inputs.At("url")
			return nil, nil
		}
		s.Rewrite("targets: [!ref server]", `targets: [!ref server , { invoke: !ref probe , inputs: { url: !cel "string(resources.server.status.localUrl)" } }]`)
		require.NotEmpty(t, s.start().address)
		assert.Equal(t, want, reported)
	}
}
