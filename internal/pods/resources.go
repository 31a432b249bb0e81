package pods

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// allowance is the request and the limit of one resource.
type allowance struct{ request, limit resource.Quantity }

var defaultAllowances = map[corev1.ResourceName]allowance{
	corev1.ResourceCPU:    {resource.MustParse("100m"), resource.MustParse("1")},
	corev1.ResourceMemory: {resource.MustParse("128Mi"), resource.MustParse("512Mi")},
}

// withDefaults adds a request and a limit for each resource that has neither.
func withDefaults(given corev1.ResourceRequirements, ranges []corev1.LimitRange) corev1.ResourceRequirements {
	if given.Requests == nil {
		given.Requests = corev1.ResourceList{}
	}
	if given.Limits == nil {
		given.Limits = corev1.ResourceList{}
	}
	for name, standard := range defaultAllowances {
		_, requested := given.Requests[name]
		_, limited := given.Limits[name]
		if !requested && !limited {
			fitted := standard.fit(name, containerBounds(ranges))
			given.Requests[name], given.Limits[name] = fitted.request, fitted.limit
		}
	}
	return given
}

// fit returns the nearest allowance that the bounds admit.
func (a allowance) fit(name corev1.ResourceName, bounds []corev1.LimitRangeItem) allowance {
	for _, bound := range bounds {
		if least, has := bound.Min[name]; has {
			a.request, a.limit = larger(a.request, least), larger(a.limit, least)
		}
		if most, has := bound.Max[name]; has {
			a.request, a.limit = smaller(a.request, most), smaller(a.limit, most)
		}
	}
	// A ratio is met by requesting more, so that the applications keep their room.
	for _, bound := range bounds {
		if ratio, has := bound.MaxLimitRequestRatio[name]; has && ratio.MilliValue() >= 1000 {
			least := a.limit.AsApproximateFloat64() / ratio.AsApproximateFloat64()
			a.request = smaller(larger(a.request, roundUp(name, least)), a.limit)
		}
	}
	return a
}

func roundUp(name corev1.ResourceName, amount float64) resource.Quantity {
	const mebibyte = 1 << 20
	if name == corev1.ResourceMemory {
		return *resource.NewQuantity(int64(math.Ceil(amount/mebibyte))*mebibyte, resource.BinarySI)
	}
	return *resource.NewMilliQuantity(int64(math.Ceil(amount*1000)), resource.DecimalSI)
}

// containerBounds returns what bounds the only container of a pod.
func containerBounds(ranges []corev1.LimitRange) (bounds []corev1.LimitRangeItem) {
	for i := range ranges {
		for _, item := range ranges[i].Spec.Limits {
			if item.Type == corev1.LimitTypeContainer || item.Type == corev1.LimitTypePod {
				bounds = append(bounds, item)
			}
		}
	}
	return bounds
}

// hasMemoryLimit also counts a limit that admission will add.
func hasMemoryLimit(resources corev1.ResourceRequirements, ranges []corev1.LimitRange) bool {
	for _, bound := range containerBounds(ranges) {
		if !bound.Default.Memory().IsZero() {
			return true
		}
	}
	return !resources.Limits.Memory().IsZero()
}

func larger(a, b resource.Quantity) resource.Quantity {
	if a.Cmp(b) < 0 {
		return b
	}
	return a
}

func smaller(a, b resource.Quantity) resource.Quantity {
	if a.Cmp(b) > 0 {
		return b
	}
	return a
}
