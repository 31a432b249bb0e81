package main

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/client-go/discovery"
)

// write is a sort of request, as the API server's metrics name it.
type write struct {
	// resource includes the subresource, as in teloapplications/status.
	resource string
	refused  bool
}

type writes map[write]float64

// writesDuring returns the writes that the API server gets while do runs.
func (c *cluster) writesDuring(ctx context.Context, do func() error) (writes, error) {
	before, err := c.writesSoFar(ctx)
	if err != nil {
		return nil, err
	}
	if err := do(); err != nil {
		return nil, err
	}
	written, err := c.writesSoFar(ctx)
	for sort := range written {
		if written[sort] -= before[sort]; written[sort] == 0 {
			delete(written, sort)
		}
	}
	return written, err
}

func (c *cluster) writesSoFar(ctx context.Context) (writes, error) {
	server, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return nil, err
	}
	text, err := server.RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	written := writes{}
	for _, series := range families["apiserver_request_total"].GetMetric() {
		labels := map[string]string{}
		for _, label := range series.GetLabel() {
			labels[label.GetName()] = label.GetValue()
		}
		// The API server writes its own lease.
		own := labels["resource"] == "leases"
		if !own && slices.Contains([]string{"POST", "PUT", "PATCH", "APPLY", "DELETE"}, labels["verb"]) {
			resource := strings.TrimSuffix(labels["resource"]+"/"+labels["subresource"], "/")
			written[write{resource, !strings.HasPrefix(labels["code"], "2")}] += series.GetCounter().GetValue()
		}
	}
	return written, err
}

func (w writes) each(applications int) writes {
	each := writes{}
	for sort, count := range w {
		each[sort] = count / float64(applications)
	}
	return each
}

func (w writes) total() (sum float64) {
	for count := range maps.Values(w) {
		sum += count
	}
	return sum
}

func (w writes) String() string {
	var parts []string
	for sort, count := range w {
		part := fmt.Sprintf("%s %.3g", sort.resource, count)
		if sort.refused {
			part += " refused"
		}
		parts = append(parts, part)
	}
	if parts == nil {
		return "none"
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}
