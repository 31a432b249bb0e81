package ports

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/owned"
)

// pageSize is small, because each application carries its files.
const pageSize = 100

// Restore gives every application the ports that its status records, and keeps out of use any other
// port that an EndpointSlice still leads to. Call it once, with an uncached reader, after becoming
// the leader and before anything listens.
func (t *Table) Restore(ctx context.Context, reader client.Reader) error {
	routed, err := t.routedNumbers(ctx, reader)
	if err != nil {
		return fmt.Errorf("cannot list EndpointSlices: %w", err)
	}
	for page, more := "", true; more; more = page != "" {
		var apps v1alpha1.TeloApplicationList
		if err := reader.List(ctx, &apps, client.Limit(pageSize), client.Continue(page)); err != nil {
			return fmt.Errorf("cannot list applications: %w", err)
		}
		for i := range apps.Items {
			t.restore(&apps.Items[i], routed)
		}
		page = apps.Continue
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for number := range routed {
		t.numbers.reserve(number)
	}
	return nil
}

// routedNumbers returns the applications whose traffic is led to each of this manager's ports.
func (t *Table) routedNumbers(ctx context.Context, reader client.Reader) (map[uint16][]types.NamespacedName, error) {
	var list discoveryv1.EndpointSliceList
	if err := reader.List(ctx, &list, client.MatchingLabelsSelector{Selector: owned.Selector()}); err != nil {
		return nil, err
	}
	routed := map[uint16][]types.NamespacedName{}
	for _, slice := range list.Items {
		if !slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return slices.Contains(e.Addresses, t.advertise.String()) }) {
			continue
		}
		for _, port := range slice.Ports {
			if port.Port != nil {
				number := uint16(*port.Port)
				routed[number] = append(routed[number], types.NamespacedName{Namespace: slice.Namespace, Name: slice.Labels[owned.Label]})
			}
		}
	}
	return routed, nil
}

func (t *Table) restore(object *v1alpha1.TeloApplication, routed map[uint16][]types.NamespacedName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := client.ObjectKeyFromObject(object)
	for _, recorded := range object.Status.Ports {
		address, err := netip.ParseAddrPort(recorded.Address)
		if err != nil || slices.ContainsFunc(routed[address.Port()], func(other types.NamespacedName) bool { return other != key }) {
			continue
		}
		if t.numbers.reserve(address.Port()) {
			app := t.application(key)
			app.slots[uint16(recorded.Port)] = &slot{table: t, app: app, name: recorded.Name, number: address.Port()}
		}
	}
}
