package httpserver

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type corsConfig struct {
	Origin                                       any
	Methods, AllowedHeaders, ExposedHeaders      headerList
	Credentials, PreflightContinue               bool
	MaxAge                                       *int
	CacheControl                                 any
	OptionsSuccessStatus                         int
	Preflight, StrictPreflight, HideOptionsRoute *bool
}

// headerList is a header's value, written as text or as a list. It is nil if it is not written.
type headerList []string

func (l *headerList) DecodeValue(v any) error {
	var items []string
	if text, isText := v.(string); isText {
		items = []string{text}
	} else if err := value.Decode(v, &items); err != nil {
		return err
	}
	*l = headerList{strings.Join(items, ", ")}
	return nil
}

// cors sets the headers that the configuration names, as they are written. A CORS library would
// instead judge each request, and refuse some that Telo allows.
type cors struct {
	corsConfig
	// always goes on every response, and onPreflight on preflights too.
	always, onPreflight http.Header
	// allows is nil if the allowed origin is the same for all.
	allows func(origin string) bool
}

func newCORS(config *corsConfig) (*cors, error) {
	if config == nil || config.Origin == false || config.Origin == "" {
		return nil, nil //nolint:nilnil // CORS is off.
	}
	c := &cors{corsConfig: *config, always: http.Header{}, onPreflight: http.Header{}}
	if c.OptionsSuccessStatus = cmp.Or(c.OptionsSuccessStatus, http.StatusNoContent); !isFinalStatus(c.OptionsSuccessStatus) {
		return nil, fmt.Errorf("cors.optionsSuccessStatus: %d is not a status code", c.OptionsSuccessStatus)
	}
	c.setOrigin()
	if c.Credentials {
		c.always.Set("Access-Control-Allow-Credentials", "true")
	}
	c.always["Access-Control-Expose-Headers"] = c.ExposedHeaders
	c.onPreflight["Access-Control-Allow-Headers"] = c.AllowedHeaders
	if c.onPreflight["Access-Control-Allow-Methods"] = c.Methods; c.Methods == nil {
		c.onPreflight.Set("Access-Control-Allow-Methods", "GET,HEAD,POST")
	}
	if c.MaxAge != nil {
		c.onPreflight.Set("Access-Control-Max-Age", strconv.Itoa(*c.MaxAge))
	}
	if seconds, isNumber := value.AsInt(c.CacheControl); isNumber {
		c.onPreflight.Set("Cache-Control", fmt.Sprintf("max-age=%d", seconds))
	} else if text, isText := c.CacheControl.(string); isText {
		c.onPreflight.Set("Cache-Control", text)
	}
	return c, nil
}

func (c *cors) setOrigin() {
	fixed := "*"
	switch origin := c.Origin.(type) {
	case string:
		fixed = origin
	case bool:
		c.allows = func(string) bool { return true }
	case []any:
		if !slices.Contains(origin, "*") {
			c.allows = func(asking string) bool { return slices.Contains(origin, any(asking)) }
		}
	}
	if c.allows == nil {
		c.always.Set("Access-Control-Allow-Origin", fixed)
	} else {
		c.always.Set("Vary", "Origin")
	}
}

// answers adds the CORS headers to a response, and reports whether it has answered a preflight.
func (c *cors) answers(ctx context.Context, x *exchange) bool {
	header, origin := x.writer.Header(), x.header("Origin")
	addHeaders(header, c.always)
	if origin != "" && c.allows != nil && c.allows(origin) {
		header.Set("Access-Control-Allow-Origin", origin)
	}
	if x.request.Method != http.MethodOptions || isOff(c.Preflight) {
		return false
	}
	if !isOff(c.StrictPreflight) && (origin == "" || x.header("Access-Control-Request-Method") == "") {
		return x.send(ctx, httpdispatch.Plain(http.StatusBadRequest, "Invalid Preflight Request")) == nil
	}
	addHeaders(header, c.onPreflight)
	if c.AllowedHeaders == nil {
		header.Set("Vary", strings.Join(append(header["Vary"], "Access-Control-Request-Headers"), ", "))
		header["Access-Control-Allow-Headers"] = x.request.Header["Access-Control-Request-Headers"]
	}
	if !c.PreflightContinue {
		x.WriteHeader(c.OptionsSuccessStatus)
	}
	return !c.PreflightContinue
}

// addHeaders shares the values, clipped so that adding to one copies it.
func addHeaders(to, from http.Header) {
	for name, values := range from {
		if values != nil {
			to[name] = slices.Clip(values)
		}
	}
}

func isOff(setting *bool) bool { return setting != nil && !*setting }
