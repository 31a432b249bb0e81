package logging

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestARecordIsEncodedAlikeWhateverCameBefore(t *testing.T) {
	var used jsonEncoder
	for _, record := range []Record{
		{Time: time.Unix(0, 1)},
		{Time: time.Unix(0, 2), Origin: Origin{Kind: "K", Name: "a long name", Module: "M", Scope: "S"}},
		{Time: time.Unix(61, 0), Origin: Origin{Kind: "K", Name: "b"}},
		{Time: time.Unix(60, 5), Origin: Origin{Kind: "K", Name: "b"}},
	} {
		line := string(used.append(nil, record))
		assert.Equal(t, string(new(jsonEncoder).append(nil, record)), line)
		assert.Contains(t, line, record.Time.UTC().Format(`"2006-01-02T15:04:05.000000000Z"`))
	}
}
