package blobs3

import (
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

type config struct {
	Endpoint, Region, Bucket, Prefix string
	VirtualHosted, PlainNames        bool
	AccessKeyID                      string `telo:"accessKeyId"`
	SecretAccessKey, SessionToken    string
	Timeout                          time.Duration
}

func checkStore(declared *program.Resource) error {
	// The text is empty if it is computed.
	if endpoint := declared.Config.Text("endpoint"); endpoint != "" {
		if _, err := parseEndpoint(endpoint); err != nil {
			return fault.Locate(err, "", declared.Node.Locate("endpoint"))
		}
	}
	return nil
}

// parseEndpoint does not quote what it refuses, which may hold a password.
func parseEndpoint(text string) (*url.URL, error) {
	endpoint, err := url.Parse(strings.TrimSpace(text))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Hostname() == "" ||
		endpoint.User != nil || endpoint.RawQuery != "" || endpoint.Fragment != "" {
		return nil, fault.New(fault.ConfigInvalid, "'endpoint' must be an http:// or https:// URL without a user, a query or a fragment")
	}
	return endpoint, nil
}

// bucketURL returns the URL of the bucket, without a slash at its end.
func (c config) bucketURL() (*url.URL, error) {
	endpoint, err := parseEndpoint(c.Endpoint)
	if err != nil {
		return nil, err
	}
	bucket := &url.URL{Scheme: endpoint.Scheme, Host: endpoint.Host, Path: strings.TrimRight(endpoint.Path, "/")}
	if c.VirtualHosted {
		bucket.Host = c.Bucket + "." + bucket.Host
	} else {
		bucket.Path += "/" + c.Bucket
	}
	return bucket, nil
}

// credentials trims the keys, since one that was read from a file often ends with a line break.
func (c config) credentials() (aws.Credentials, error) {
	trimmed := aws.Credentials{
		AccessKeyID:     strings.TrimSpace(c.AccessKeyID),
		SecretAccessKey: strings.TrimSpace(c.SecretAccessKey),
		SessionToken:    strings.TrimSpace(c.SessionToken),
	}
	if !trimmed.HasKeys() {
		return aws.Credentials{}, fault.New(fault.ConfigInvalid, "'accessKeyId' and 'secretAccessKey' must not be empty")
	}
	return trimmed, nil
}
