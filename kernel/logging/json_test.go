package logging

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestARecordIsEncodedAlikeWhateverCameBefore(t *testing.T) {
	var used jsonEncoder
	for _, record := range []Record{
		{Time: time.Unix(0, 1)},
		{Time: time.Unix(0, 2), Origin: Origin{Kind: "K", Name: "a long name", Module: "M", Scope: "S"}},
		{Time: time.Unix(61, 0), Origin: Origin{Kind: "K", Name: "b"}},
		{Time: time.Unix(60, 5), Origin: Origin{Kind: "K", Name: "b"}},
		{Attributes: value.MapOf("a", "x", "b\"", 1.5, "c", nil)},
		{Attributes: value.MapOf("a", "y", "b\"", 2.5, "c", true)},
		{Attributes: value.MapOf("z", "x", "a", value.MapOf("d", 1.0, "c", 2.0))},
		{Attributes: value.MapOf("b", "x")},
		{Attributes: value.MapOf("a", "x", "b", "y")},
	} {
		line := string(used.append(nil, record))
		assert.Equal(t, string(new(jsonEncoder).append(nil, record)), line)
		if record.Attributes != nil {
			assert.Contains(t, line, `"attributes":`+string(appendSorted(nil, record.Attributes)))
		}
		assert.Contains(t, line, record.Time.UTC().Format(`"2006-01-02T15:04:05.000000000Z"`))
	}
}
