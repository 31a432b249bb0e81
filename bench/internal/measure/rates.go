package measure

import (
	"fmt"
	"slices"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Rate prints the median of some rates, or nothing if there are none.
func Rate(samples []float64) string {
	if len(samples) == 0 {
		return ""
	}
	return message.NewPrinter(language.English).Sprintf("%.0f", Median(samples))
}

// Ratios prints the median and the middle half of the ratios of two series, or nothing if one is empty. A ratio
// within one turn is moved less by what else the machine is doing. A target of zero stands for none.
func Ratios(above, below []float64, target float64) string {
	if len(above) == 0 || len(below) == 0 {
		return ""
	}
	ratios := slices.Clone(above)
	for i := range ratios {
		ratios[i] /= below[i]
	}
	slices.Sort(ratios)
	median := fmt.Sprintf("%.2f", Median(ratios))
	if target > 0 {
		median = AtLeast(Median(ratios), target)
	}
	quarter := len(ratios) / 4
	return fmt.Sprintf("%s [%.2f–%.2f]", median, ratios[quarter], ratios[len(ratios)-1-quarter])
}
