package value_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestAURLHasOneText(t *testing.T) {
	for written, want := range map[string]string{
		"REDIS://cache:0006379/2?z=1&&a":       "redis://cache:6379/2?a=&z=1",
		"amqp://bot:x%2fy:z@queue/v%20host":    "amqp://bot:x%2Fy%3Az@queue/v%20host",
		"https://[fd00::7]:/søk?":              "",
		"https://[fd00::7]:/s%C3%B8k?":         "https://[fd00::7]/s%C3%B8k",
		"file:///var/data":                     "file:///var/data",
		"urn:isbn:12":                          "urn:isbn%3A12",
		"smtp://:token@relay?note=1+1":         "smtp://:token@relay?note=1%2B1",
		"relay:25/x#y":                         "",
		"//relay":                              "",
		"smtp://me:hunter@2@relay":             "",
		"smtp://me:hunter2@relay:65536":        "",
		"smtp://me:hunter2@relay:+25":          "",
		"smtp://me:hunter2@[relay]":            "",
		"smtp://me:hunter2@relay?tls=1&t%6cs=": "",
		"smtp://me:hunter2@relay/%C3":          "",
	} {
		address, err := value.AsURL(written)
		if want == "" {
			require.Error(t, err, written)
			assert.NotContains(t, err.Error(), "hunter")
			continue
		}
		require.NoError(t, err, written)
		assert.Equal(t, want, address.String())
		for _, form := range []any{want, address.Members()} {
			again, err := value.AsURL(form)
			require.NoError(t, err, written)
			assert.True(t, value.Equal(address, again), written)
		}
	}
}

func TestMembersThatMakeNoURLAreRefused(t *testing.T) {
	for want, members := range map[string]*value.Map{
		"needs a scheme":      value.MapOf("host", "relay"),
		"needs a host":        value.MapOf("scheme", "smtp", "user", "me"),
		"needs a user":        value.MapOf("scheme", "smtp", "host", "relay", "password", "x"),
		"whole number":        value.MapOf("scheme", "smtp", "host", "relay", "port", "25"),
		"must start with '/'": value.MapOf("scheme", "smtp", "host", "relay", "path", "x"),
		"keys to text":        value.MapOf("scheme", "smtp", "query", value.MapOf("tls", true)),
		"no others":           value.MapOf("scheme", "smtp", "fragment", "x"),
	} {
		_, err := value.AsURL(members)
		assert.ErrorContains(t, err, want)
	}
}
