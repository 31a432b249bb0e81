package httpsignature

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dunglas/httpsfv"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/internal/modules/crypto"
)

const contentDigest = "content-digest"

// Message reads a signature of RFC 9421.
type Message struct {
	// Label names the signature. Without it, a request may have only one.
	Label string
	// Components is the least that it must cover.
	Components []string
}

var componentForm = lazy.Regexp(`^(@(method|target-uri|authority|scheme|request-target|path|query)|@query-param;name="[^"\\]+"|[a-z0-9!#$%&'*+.^_|~-]+)$`)

// Prepare refuses a component that no signature could cover.
func (m *Message) Prepare() error {
	for _, component := range m.Components {
		if !componentForm().MatchString(component) {
			return fmt.Errorf(`components: '%s' is neither a header in lower case nor one such as @method or @query-param;name="id"`, component)
		}
	}
	return nil
}

// ReadsBody reports whether the signature must cover the body, which it does through its digest.
func (m *Message) ReadsBody() bool { return slices.Contains(m.Components, contentDigest) }

// Read returns nil for a request that has no such signature, and an error for one that is malformed.
func (m *Message) Read(request Request) (*Signed, error) {
	if !request.Headers.Has("signature") && !request.Headers.Has("signature-input") {
		return nil, nil
	}
	inputs, inputsErr := dictionary(request, "signature-input")
	signatures, signaturesErr := dictionary(request, "signature")
	if err := errors.Join(inputsErr, signaturesErr); err != nil {
		return nil, err
	}
	label := m.Label
	if label == "" {
		if len(inputs.Names()) != 1 {
			return nil, errors.New("the request must have exactly one signature")
		}
		label = inputs.Names()[0]
	}
	member, _ := inputs.Get(label)
	covered, isList := member.(httpsfv.InnerList)
	signature, isBytes := bytesAt(signatures, label)
	if !isList || !isBytes {
		return nil, errors.New("Signature-Input and Signature do not both have the signature")
	}
	signed, err := readParameters(covered.Params)
	if err != nil {
		return nil, err
	}
	signed.Signatures = [][]byte{signature}
	if signed.Base, err = m.base(request, covered); err == nil && m.ReadsBody() {
		err = checkDigest(request)
	}
	return signed, err
}

func dictionary(request Request, header string) (*httpsfv.Dictionary, error) {
	parsed, err := httpsfv.UnmarshalDictionary([]string{request.Headers.Text(header)})
	if err != nil {
		return nil, fmt.Errorf("the header %s is no structured dictionary", header)
	}
	return parsed, nil
}

func bytesAt(in *httpsfv.Dictionary, key string) ([]byte, bool) {
	member, _ := in.Get(key)
	item, _ := member.(httpsfv.Item)
	found, isBytes := item.Value.([]byte)
	return found, isBytes
}

func readParameters(parameters *httpsfv.Params) (*Signed, error) {
	signed := &Signed{}
	for _, name := range parameters.Names() {
		written, _ := parameters.Get(name)
		text, isText := written.(string)
		seconds, isNumber := written.(int64)
		isTime, fits := isNumber && seconds >= 0 && seconds <= lastSecond, true
		switch name {
		case "keyid":
			signed.KeyID, fits = text, isText
		case "alg":
			signed.Algorithm, fits = text, isText
		case "created":
			signed.Created, fits = time.Unix(seconds, 0).UTC(), isTime
		case "expires":
			signed.Expires, fits = time.Unix(seconds, 0).UTC(), isTime
		}
		if !fits {
			return nil, fmt.Errorf("the signature's parameter %s has the wrong type", name)
		}
	}
	return signed, nil
}

// base writes the signature base of section 2.5.
func (m *Message) base(request Request, covered httpsfv.InnerList) (base []byte, _ error) {
	if len(covered.Items) > maxComponents {
		return nil, fmt.Errorf("the signature covers more than %d components", maxComponents)
	}
	var seen []string
	for _, item := range covered.Items {
		name, text, err := component(request, item)
		if err != nil {
			return nil, err
		}
		identifier, err := httpsfv.Marshal(item)
		if err != nil || slices.Contains(seen, name) {
			return nil, errors.New("the signature covers a component twice")
		}
		seen = append(seen, name)
		base = fmt.Appendf(base, "%s: %s\n", identifier, text)
	}
	for _, required := range m.Components {
		if !slices.Contains(seen, required) {
			return nil, fmt.Errorf("the signature does not cover %s", required)
		}
	}
	parameters, err := httpsfv.Marshal(httpsfv.List{covered})
	return append(base, `"@signature-params": `+parameters...), err
}

// checkDigest holds the body to each digest of RFC 9530 that we know, and needs one.
func checkDigest(request Request) error {
	digests, err := dictionary(request, contentDigest)
	if err != nil {
		return err
	}
	checked := false
	for name, algorithm := range map[string]crypto.Hash{"sha-256": "sha256", "sha-512": "sha512"} {
		if claimed, isGiven := bytesAt(digests, name); isGiven {
			hasher := algorithm.New()
			hasher.Write(request.Body)
			if !bytes.Equal(claimed, hasher.Sum(nil)) {
				return errors.New("the body does not have its Content-Digest")
			}
			checked = true
		}
	}
	if !checked {
		return errors.New("the Content-Digest has neither sha-256 nor sha-512")
	}
	return nil
}
