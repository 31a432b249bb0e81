package httpserver

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheMostSpecificRouteWins(t *testing.T) {
	routes := router{}
	for _, path := range []string{
		"/*", "/users/{id}", "/users/me", "/users/:id/posts", "/users/me/settings", "/files/{name}.{ext}", "/files/{name}",
		`/orders/:id(^(\d|/)+$)`, "/pages/:number?", "/img*", "/a::b", "/żółw",
	} {
		require.NoError(t, routes.add(http.MethodGet, path, route{}))
	}
	for path, want := range map[string][]string{
		"/users/me":            {"/users/me"},
		"/users/7":             {"/users/:id", "7"},
		"/users/":              {"/users/:id", ""},
		"/users/a%2Fb%20c":     {"/users/:id", "a/b c"},
		"/users/me/posts":      {"/users/:id/posts", "me"},
		"/users/7/":            {"/*", "users/7/"},
		"/users/../users/7":    {"/*", "users/../users/7"},
		"/Users/7":             {"/*", "Users/7"},
		"/files/a.tar.gz":      {"/files/:name.:ext", "a.tar", "gz"},
		"/files/a":             {"/files/:name", "a"},
		"/orders/12":           {`/orders/:id(^(\d|/)+$)`, "12"},
		"/orders/x":            {"/*", "orders/x"},
		"/pages":               {"/pages/:number?"},
		"/pages/2":             {"/pages/:number?", "2"},
		"/imgs/a%20b":          {"/img*", "s/a b"},
		"/a:b":                 {"/a::b"},
		"/%C5%BC%C3%B3%C5%82w": {"/żółw"},
		"/":                    {"/*", ""},
	} {
		found, params := routes.find(http.MethodHead, path)
		if assert.NotNil(t, found, path) {
			assert.Equal(t, want, append([]string{found.pattern}, params...), path)
		}
	}
	found, _ := routes.find(http.MethodPost, "/users/me")
	assert.Nil(t, found)
}

func TestBadRoutesAreRefused(t *testing.T) {
	routes := router{}
	require.NoError(t, routes.add(http.MethodGet, "/a/{x}", route{}))
	for path, want := range map[string]string{
		"/a/:y": "already declared", "a": "must start with a slash", "/*/a": "must end the path", "/b/:id([)": "missing closing ]",
	} {
		assert.ErrorContains(t, routes.add(http.MethodGet, path, route{}), want, path)
	}
}

func FuzzRouter(f *testing.F) {
	f.Add(`/a/{b}.:c(\d+)/*`, "/a/x.1/y")
	f.Add("/:a?", "/")
	f.Fuzz(func(t *testing.T, written, path string) {
		routes := router{}
		if routes.add(http.MethodGet, written, route{}) != nil {
			return
		}
		if found, params := routes.find(http.MethodGet, path); found != nil {
			require.Len(t, params, len(found.params))
		}
	})
}
