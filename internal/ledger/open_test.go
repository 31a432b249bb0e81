package ledger

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func madeAt(uid types.UID, second int64) metav1.ObjectMeta {
	return metav1.ObjectMeta{UID: uid, CreationTimestamp: metav1.NewTime(time.Unix(second, 0))}
}

func TestWhoMayTakeALedgerUp(t *testing.T) {
	own, later := madeAt("own", 1), madeAt("later", 3)
	original, restored := madeAt("original", 2), madeAt("restored", 4)
	approved := func(namespace string) metav1.ObjectMeta {
		return metav1.ObjectMeta{UID: original.UID, Annotations: map[string]string{ApproveAnnotation: namespace}}
	}
	head, first := Head{NamespaceUID: own.UID, SecretUID: original.UID, Mark: "mark"}, Head{Mark: "mark"}
	abandoned := Head{NamespaceUID: own.UID, SecretUID: original.UID, Abandoned: true}
	for name, c := range map[string]struct {
		head              Head
		namespace, secret metav1.ObjectMeta
		mark              string
		passes            bool
	}{
		"its own namespace":                  {head, own, original, "", true},
		"a later one":                        {head, later, original, "", false},
		"a later one, with the mark":         {head, later, original, "mark", false},
		"restored":                           {head, later, restored, "", true},
		"written once, so without its UID":   {Head{NamespaceUID: own.UID}, later, original, "", false},
		"approved":                           {abandoned, later, approved("later"), "", true},
		"approved for another":               {head, later, approved("between"), "", false},
		"abandoned, then restored":           {abandoned, later, restored, "", false},
		"first release, own namespace":       {first, own, original, "", true},
		"first release, later one":           {first, later, original, "", false},
		"first release, restored":            {first, later, restored, "", true},
		"first release, and from the backup": {first, later, original, "mark", true},
	} {
		assert.Equal(t, c.passes, c.head.passesTo(&metav1.PartialObjectMetadata{ObjectMeta: c.namespace}, c.secret, c.mark), name)
	}
}

func TestARestoreIsForTheFirstNamespaceThatItMeets(t *testing.T) {
	head, secret := &Head{NamespaceUID: "lost", SecretUID: "original"}, madeAt("restored", 1)
	first, second := &metav1.PartialObjectMetadata{ObjectMeta: madeAt("first", 2)}, &metav1.PartialObjectMetadata{ObjectMeta: madeAt("second", 3)}
	assert.False(t, head.follow(&metav1.PartialObjectMetadata{}, secret), "it waits for one")
	assert.True(t, head.follow(first, secret))
	assert.True(t, head.passesTo(first, secret, ""))
	assert.False(t, head.passesTo(second, secret, ""))
}
