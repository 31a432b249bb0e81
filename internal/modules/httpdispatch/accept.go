package httpdispatch

import (
	"strconv"
	"strings"
)

// negotiate picks the representation that the Accept header likes best, the first among equals. It
// returns nil if the header refuses them all.
func negotiate(offers []Representation, accept string) (best *Representation) {
	if len(offers) > 0 && (accept == "" || accept == "*/*") {
		return &offers[0]
	}
	highest := 0.0
	for i := range offers {
		if quality := offers[i].quality(accept); quality > highest {
			best, highest = &offers[i], quality
		}
	}
	return best
}

// quality is the weight of the most specific range that covers the media type (RFC 9110, 12.5.1).
func (l label) quality(accept string) (quality float64) {
	closest := 0
	for entry := range strings.SplitSeq(accept, ",") {
		var closeness int
		switch Essence(entry) {
		case l.essence:
			closeness = 3
		case l.family:
			closeness = 2
		case "*/*":
			closeness = 1
		default:
			continue
		}
		if weight := weightOf(entry); closeness > closest || closeness == closest && weight > quality {
			closest, quality = closeness, weight
		}
	}
	return quality
}

func weightOf(entry string) float64 {
	for parameter := range strings.SplitSeq(entry, ";") {
		if name, text, _ := strings.Cut(strings.TrimSpace(parameter), "="); strings.EqualFold(name, "q") {
			if weight, err := strconv.ParseFloat(text, 64); err == nil {
				return weight
			}
		}
	}
	return 1
}
