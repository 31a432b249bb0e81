package schema

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// choices checks `const` and `enum`.
func (w *walker) choices(n *node, v any) verdict {
	result := yes
	if n.constant != nil {
		result = w.among(n.constant, v)
		if result == no {
			return w.failChoice("const", n.constant, v)
		}
	}
	if n.enum != nil {
		result = min(result, w.among(n.enum, v))
		if result == no {
			return w.failChoice("enum", n.enum, v)
		}
	}
	return result
}

func (w *walker) among(members []any, v any) verdict {
	if text, isText := v.(string); isText {
		w.spend(len(members) / namesPerStep)
		return verdictOf(slices.ContainsFunc(members, func(member any) bool { return member == text }))
	}
	result := no
	for _, member := range members {
		result = max(result, w.equal(member, v))
		if result == yes {
			break
		}
	}
	return result
}

// equal is value.Equal for a b that may hold pending values.
func (w *walker) equal(a, b any) verdict {
	if !w.descend() {
		return no
	}
	defer w.ascend()
	switch b := b.(type) {
	case []any:
		a, isList := a.([]any)
		result := verdictOf(isList && len(a) == len(b))
		for i := 0; i < len(b) && result != no; i++ {
			result = min(result, w.equal(a[i], b[i]))
		}
		return result
	case *value.Map:
		a, isMap := a.(*value.Map)
		result := verdictOf(isMap && a.Len() == b.Len())
		for i := 0; i < b.Len() && result != no; i++ {
			member, found := a.Get(b.Keys()[i])
			result = min(result, verdictOf(found), w.equal(member, b.Values()[i]))
		}
		return result
	case value.Pending:
		return maybe
	case *value.URL:
	case value.Object:
		return no
	}
	return verdictOf(value.Equal(a, b))
}

type hashedItem struct {
	hash     uint64
	position int
}

// unique compares only items whose hashes agree, so a long list takes no quadratic time.
func (w *walker) unique(items []any) verdict {
	var room [128]hashedItem
	hashed, result, seed := room[:0], yes, maphash.MakeSeed()
	for i, item := range items {
		if hash, known := w.hash(seed, item); known {
			hashed = append(hashed, hashedItem{hash, i})
		} else if len(items) > 1 {
			result = maybe
		}
	}
	slices.SortFunc(hashed, func(a, b hashedItem) int { return cmp.Or(cmp.Compare(a.hash, b.hash), a.position-b.position) })
	first, second := 0, len(items)
	for i, later := range hashed {
		for j := i - 1; j >= 0 && hashed[j].hash == later.hash && later.position < second && w.err == nil; j-- {
			if w.equal(items[hashed[j].position], items[later.position]) == yes {
				first, second = hashed[j].position, later.position
			}
		}
	}
	switch {
	case second == len(items):
		return result
	case !w.explain:
		return no
	}
	message := fmt.Sprintf("must NOT have duplicate items (items %d and %d are identical)", first, second)
	return w.report(Violation{Keyword: "uniqueItems", Message: message, Value: items, Duplicates: [2]int{first, second}})
}

// hash agrees for equal values. It is not known for one that holds a pending value or a live object.
func (w *walker) hash(seed maphash.Seed, v any) (hash uint64, known bool) {
	if !w.descend() {
		return 0, false
	}
	defer w.ascend()
	switch v := v.(type) {
	case string:
		return maphash.String(seed, v), w.spend(len(v) / bytesPerStep)
	case []byte:
		return maphash.Bytes(seed, v), w.spend(len(v) / bytesPerStep)
	case time.Time:
		return maphash.Comparable(seed, v.UnixNano()), true
	case time.Duration:
		return maphash.Comparable(seed, v), true
	case *value.URL:
		return w.hash(seed, v.String())
	case bool:
		return maphash.Comparable(seed, v), true
	case []any:
		return w.hashMembers(seed, nil, v)
	case *value.Map:
		return w.hashMembers(seed, v.Keys(), v.Values())
	case value.Pending, value.Object:
		return 0, false
	}
	if whole, isWhole := value.AsInt(v); isWhole {
		return maphash.Comparable(seed, whole), true
	}
	number, _ := value.AsFloat(v)
	return maphash.Comparable(seed, number), true
}

// hashMembers sums over the members, since the order of a map's keys does not count.
func (w *walker) hashMembers(seed maphash.Seed, keys []string, members []any) (sum uint64, known bool) {
	for i, member := range members {
		hash, known := w.hash(seed, member)
		if !known {
			return 0, false
		}
		place := uint64(i)
		if keys != nil {
			place = maphash.String(seed, keys[i])
		}
		sum += maphash.Comparable(seed, [2]uint64{place, hash})
	}
	return sum, true
}
