package kernel

import (
	"context"
	"net/url"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// urlOpener is the instance of a Telo.OpenUrl.
type urlOpener struct {
	NoInit
	r *Resource
}

func newURLOpener(_ context.Context, r *Resource) (Instance, error) { return urlOpener{r: r}, nil }

func (o urlOpener) Invoke(ctx context.Context, inputs *value.Map) (any, error) {
	text, err := value.Text(inputs.At("url"))
	if err != nil {
		return nil, err
	}
	// Any other scheme would let a manifest start whatever program the desktop has for it.
	address, err := url.Parse(text)
	if err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Hostname() == "" || address.User != nil {
		return nil, fault.Throw(fault.InputInvalid, "Telo.OpenUrl '%s': url must be an absolute http or https URL without a user or a password", o.r.Name())
	}
	o.r.Logger().InfoContext(ctx, "Open "+text, "url.full", text)
	o.r.Announce("Kernel.OpenUrlRequested", value.MapOf("url", text))
	// Tests and other applications that a manifest starts have hosts without a browser.
	if browse := o.r.app.host.Browse; browse != nil {
		browse(address.String())
	}
	return nil, nil
}
