package value

// Size estimates the bytes that v keeps alive, and stops counting at limit. A part that is shared
// counts each time.
func Size(v any, limit int64) int64 {
	s := sizer{limit: limit}
	s.add(v, 0)
	return min(s.bytes, limit)
}

type sizer struct{ bytes, limit int64 }

func (s *sizer) add(v any, depth int) {
	var members []any
	switch v := v.(type) {
	case string:
		s.bytes += int64(len(v))
	case []byte:
		s.bytes += int64(len(v))
	case *URL:
		s.bytes += MapBytes + 2*int64(len(v.text))
	case []any:
		s.bytes += ListBytes
		members = v
	case *Map:
		s.bytes += MapBytes
		for _, key := range v.Keys() {
			s.bytes += int64(len(key))
		}
		members = v.Values()
	}
	s.bytes += MemberBytes * int64(len(members))
	if depth > MaxDepth {
		s.bytes = s.limit
	}
	for _, member := range members {
		if s.bytes >= s.limit {
			return
		}
		s.add(member, depth+1)
	}
}
