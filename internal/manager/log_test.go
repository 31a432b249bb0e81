package manager

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

func TestARepeatedMessageIsNeverSampled(t *testing.T) {
	var out strings.Builder
	log := newLogger(&zap.Options{DestWriter: &out})
	for i := range 500 {
		log.WithValues("application", i).Info("A request failed")
	}
	log.V(1).Info("Below the level")
	assert.Equal(t, 500, strings.Count(out.String(), "\n"))
}
