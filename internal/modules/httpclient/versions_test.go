package httpclient_test

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func refuse(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/problem+json; charset=utf-8")
	w.WriteHeader(http.StatusConflict)
	_, _ = io.WriteString(w, `{"code":"TAKEN"}`)
}

func TestAFailedStatusIsThrownWithItsResponse(t *testing.T) {
	url := serve(t, refuse)
	for _, version := range []string{"", "0.21.2"} {
		_, err := pinnedCaller(t, version, url, "throwOnHttpError: true", "").try("url", "/a")
		assert.Equal(t, fault.Internal, fault.CodeOf(err))
	}
	for _, responseType := range []string{"json", "bytes", "stream"} {
		_, err := pinnedCaller(t, "0.25.0", url, "throwOnHttpError: true", "").try("url", "/a?key=private", "responseType", responseType)
		thrown := fault.From(err)
		data, _ := thrown.Data.(*value.Map)
		assert.True(t, thrown.Thrown)
		assert.Equal(t, []any{"ERR_HTTP_STATUS", int64(409), url + "/a", `{"code":"TAKEN"}`}, []any{thrown.Code, data.At("status"), data.At("url"), data.At("body")})
	}
}

func TestAPinDecidesHowBytesAreSentInJSON(t *testing.T) {
	url := serve(t, describe())
	for version, want := range map[string]string{"": "+/8=", "0.22.2": "+/8=", "0.23.0": "-_8"} {
		sent := pinnedCaller(t, version, url, "", "").call("url", "/", "method", "POST", "body", value.MapOf("b", []byte{0xfb, 0xff}))
		assert.Equal(t, `POST /|{"b":"`+want+`"}`, sent.At("body"))
	}
}

func TestAMediaTypeThatEndsInJSONIsParsed(t *testing.T) {
	url := serve(t, refuse)
	for _, version := range []string{"", "0.23.0"} {
		assert.Equal(t, `{"code":"TAKEN"}`, pinnedCaller(t, version, url, "", "").call("url", "/").At("body"))
	}
	assert.Equal(t, "TAKEN", pinnedCaller(t, "0.25.0", url, "", "").call("url", "/").Map("body").At("code"))
}
