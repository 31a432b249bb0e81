package objects

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	// slotsPerBoot is how many of its objects one boot reads or writes at a time. It spares the API
	// server, and bounds the memory for objects that are larger in the cluster than in the manifest.
	slotsPerBoot = 16
	// smallObject is how much larger one may be that waits without a slot.
	smallObject = 8 << 10
)

// slot is one object's claim to its boot's slots. Taking or releasing it twice does nothing.
type slot struct {
	of   chan struct{}
	held bool
}

func (s *slot) take(ctx context.Context) error {
	if s.held {
		return nil
	}
	select {
	case s.of <- struct{}{}:
		s.held = true
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *slot) release() {
	if s.held {
		s.held = false
		<-s.of
	}
}

// announce comes before each change to the object. write is the ledger's, and the other objects get the
// slot meanwhile, so that their intents can go into the same write.
func (o *Object) announce(ctx context.Context, live *unstructured.Unstructured, write func() error) error {
	if o.isSmall(live) {
		o.slot.release()
	}
	if err := write(); err != nil {
		return err
	}
	if err := o.slot.take(ctx); err != nil {
		return err
	}
	return o.ledger.Confirm(ctx)
}

func (o *Object) isSmall(live *unstructured.Unstructured) bool {
	if live == nil {
		return true
	}
	encoded, _ := json.Marshal(live.Object) // It was decoded from JSON.
	return len(encoded) <= len(o.desired)+smallObject
}
