package httpserver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// clientCertificate prefers one that the server has verified itself to one that a proxy has forwarded.
func (x *exchange) clientCertificate(ctx context.Context) any {
	var record *value.Map
	if secure := x.secure(); secure != nil {
		record = secure.certificate()
	}
	if from := x.server.ForwardedClientCertificate; from != nil && record.At("verified") != true {
		if text := x.header(http.CanonicalHeaderKey(from.Header)); text != "" {
			forwarded, err := from.parse(text)
			if err != nil {
				log := x.server.log
				log.event(ctx, slog.LevelWarn, "http.server.forwarded_certificate.unreadable", "A forwarded certificate cannot be read", log.about(x).With("error", err.Error()))
				return nil
			}
			record = certificateRecord(forwarded, false, "proxy")
		}
	}
	if record == nil {
		return nil
	}
	return record
}

func certificateRecord(certificate *x509.Certificate, verified bool, via string) *value.Map {
	return value.MapOf(
		"subject", attributesOf(certificate.Subject), "issuer", attributesOf(certificate.Issuer),
		"serialNumber", cmp.Or(fmt.Sprintf("%X", certificate.SerialNumber.Bytes()), "0"),
		"fingerprint256", strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(certificate.Raw)), " ", ":"),
		"validFrom", certificate.NotBefore, "validTo", certificate.NotAfter, "subjectAltNames", alternativeNames(certificate),
		"pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})), "verified", verified, "via", via)
}

// attributeNames are OpenSSL's, by their identifiers.
var attributeNames = map[string]string{
	"2.5.4.3": "CN", "2.5.4.4": "SN", "2.5.4.5": "serialNumber", "2.5.4.6": "C", "2.5.4.7": "L", "2.5.4.8": "ST", "2.5.4.9": "street",
	"2.5.4.10": "O", "2.5.4.11": "OU", "2.5.4.12": "title", "2.5.4.17": "postalCode", "2.5.4.42": "GN",
	"1.2.840.113549.1.9.1": "emailAddress", "0.9.2342.19200300.100.1.1": "UID", "0.9.2342.19200300.100.1.25": "DC",
}

// attributesOf joins the values of an attribute that is repeated.
func attributesOf(name pkix.Name) *value.Map {
	attributes := value.NewMap(len(name.Names))
	for _, attribute := range name.Names {
		key, text := cmp.Or(attributeNames[attribute.Type.String()], attribute.Type.String()), fmt.Sprint(attribute.Value)
		if attributes.Has(key) {
			text = attributes.Text(key) + ", " + text
		}
		attributes.Set(key, text)
	}
	return attributes
}

func alternativeNames(certificate *x509.Certificate) []any {
	names := []any{}
	for _, name := range certificate.DNSNames {
		names = append(names, "DNS:"+name)
	}
	for _, address := range certificate.IPAddresses {
		names = append(names, "IP Address:"+address.String())
	}
	for _, address := range certificate.EmailAddresses {
		names = append(names, "email:"+address)
	}
	for _, uri := range certificate.URIs {
		names = append(names, "URI:"+uri.String())
	}
	return names
}

// forwardedCertificate says where a proxy that ends TLS puts the client's certificate.
type forwardedCertificate struct{ Header, Format string }

var errUntrustedCertificate = fault.New("ERR_HTTP_FORWARDED_CERTIFICATE_UNTRUSTED",
	"`forwardedClientCertificate` needs `trustProxy`: without a proxy in front, any client can send that header")

func (f *forwardedCertificate) parse(header string) (*x509.Certificate, error) {
	if f.Format == "xfcc" {
		header = envoyCertificate(header)
	}
	text, err := url.PathUnescape(header)
	if err != nil {
		return nil, errors.New("it is not escaped as a URL is")
	}
	if f.Format == "base64-der" {
		// The client's own certificate is the first of the chain.
		text, _, _ = strings.Cut(text, ",")
		der, err := base64.RawStdEncoding.DecodeString(strings.Trim(text, " ="))
		if err != nil {
			return nil, errors.New("it is not base64")
		}
		return x509.ParseCertificate(der)
	}
	block, _ := pem.Decode([]byte(text))
	if block == nil || block.Type != "CERTIFICATE" {
		return nil, errors.New("it holds no PEM certificate")
	}
	return x509.ParseCertificate(block.Bytes)
}

// envoyField is a key with its value, and then what parts it from the next: a semicolon within an
// element, a comma between two.
var envoyField = lazy.Regexp(`^\s*([\w-]+)=(?:"((?:[^"\\]|\\.)*)"|([^";,]*))\s*([;,]|$)`)

// envoyCertificate returns the Cert of the last element, which the nearest proxy has written. It returns
// "" for a malformed header, in which a client's open quote could hide that element.
func envoyCertificate(header string) (escaped string) {
	for header != "" {
		field := envoyField().FindStringSubmatch(header)
		switch {
		case field == nil:
			return ""
		case field[4] == ",":
			escaped = ""
		case strings.EqualFold(field[1], "Cert"):
			escaped = field[2] + field[3]
		}
		header = header[len(field[0]):]
	}
	return escaped
}
