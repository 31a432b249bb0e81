package blobs3

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/telo-operator/telo-operator/internal/modules/httpclient"
	"github.com/telo-operator/telo-operator/kernel"
)

const (
	attempts   = 3
	firstPause = 100 * time.Millisecond
	// maxDocumentBytes bounds an answer that is not a blob.
	maxDocumentBytes = 64 << 10
)

// client sends signed requests to one bucket.
type client struct {
	r           *kernel.Resource
	transport   http.RoundTripper
	signer      *v4.Signer
	credentials aws.Credentials
	region      string
	bucket      *url.URL
	timeout     time.Duration
}

// request is about an object, or about the bucket if it names none.
type request struct {
	method, object string
	query          url.Values
	contentType    string
	body           []byte
}

func newClient(ctx context.Context, r *kernel.Resource, config config) (*client, error) {
	bucket, err := config.bucketURL()
	if err != nil {
		return nil, err
	}
	credentials, err := config.credentials()
	if err != nil {
		return nil, err
	}
	r.Secrets().Add([]any{credentials.SecretAccessKey, credentials.SessionToken})
	transport, err := httpclient.Transport(ctx, r)
	if err != nil {
		return nil, err
	}
	// S3 signs a path as it is sent, without escaping it a second time.
	signer := v4.NewSigner(func(options *v4.SignerOptions) { options.DisableURIPathEscaping = true })
	return &client{r: r, transport: transport, signer: signer, credentials: credentials, region: config.Region, bucket: bucket, timeout: config.Timeout}, nil
}

// call sends a request until it succeeds, and decodes the XML of its answer into result, unless that is nil.
func (c *client) call(ctx context.Context, asked request, result any) (header http.Header, _ error) {
	err := c.retry(ctx, func() error {
		opened, err := c.send(ctx, asked)
		if err != nil {
			return err
		}
		defer opened.Close()
		header = opened.header
		document, err := io.ReadAll(io.LimitReader(opened, maxDocumentBytes))
		if err != nil {
			return err
		}
		// Completing an upload can fail after the status has been sent.
		if code, isError := errorCode(document); isError {
			return refusal{status: http.StatusOK, code: code}
		}
		if result != nil && xml.Unmarshal(document, result) != nil {
			return errors.New("the answer is not that of an S3 service")
		}
		return nil
	})
	return header, err
}

func (c *client) retry(ctx context.Context, attempt func() error) error {
	for made, pause := 1, firstPause; ; made, pause = made+1, 4*pause {
		err := attempt()
		if err == nil || made == attempts || !isRetryable(err) {
			return err
		}
		if err := c.r.Host().Clock.Sleep(ctx, pause+rand.N(pause)); err != nil { //nolint:gosec // Jitter is no secret.
			return err
		}
	}
}

// send makes one attempt. The caller closes the answer.
func (c *client) send(ctx context.Context, asked request) (*answer, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	signed, err := c.sign(ctx, asked)
	if err != nil {
		cancel(err)
		return nil, err
	}
	silence := time.AfterFunc(c.timeout, func() { cancel(errTimeout) })
	response, err := c.transport.RoundTrip(signed) //nolint:bodyclose // Closing the answer does.
	silence.Stop()
	if err != nil {
		defer cancel(err)
		return nil, connectionFailure(cmp.Or(context.Cause(ctx), err))
	}
	opened := &answer{header: response.Header, size: response.ContentLength, body: response.Body, timeout: c.timeout, cancel: cancel}
	if response.StatusCode == http.StatusOK || response.StatusCode == http.StatusNoContent {
		return opened, nil
	}
	defer opened.Close()
	document, _ := io.ReadAll(io.LimitReader(opened, maxDocumentBytes)) // The status will do without a code.
	code, _ := errorCode(document)
	return nil, refusal{status: response.StatusCode, code: code}
}

func (c *client) sign(ctx context.Context, asked request) (*http.Request, error) {
	target := *c.bucket
	target.Path += "/" + asked.object
	target.RawQuery = asked.query.Encode()
	signed, err := http.NewRequestWithContext(ctx, asked.method, target.String(), bytes.NewReader(asked.body))
	if err != nil {
		return nil, err
	}
	// The service checks the body against this digest, so a part that was damaged on its way is refused.
	sum := sha256.Sum256(asked.body)
	digest := hex.EncodeToString(sum[:])
	signed.Header.Set("X-Amz-Content-Sha256", digest)
	if asked.contentType != "" {
		signed.Header.Set("Content-Type", asked.contentType)
	}
	if err := c.signer.SignHTTP(ctx, c.credentials, signed, digest, "s3", c.region, c.r.Host().Clock.Now()); err != nil {
		return nil, err
	}
	// Proxies rewrite these, so they stay unsigned. The first keeps the transport from unpacking an object.
	signed.Header.Set("Accept-Encoding", "identity")
	signed.Header.Set("User-Agent", "telo")
	return signed, nil
}

// answer is a response whose body fails if the service falls silent. The reader may take its time.
type answer struct {
	header  http.Header
	size    int64
	body    io.ReadCloser
	timeout time.Duration
	cancel  context.CancelCauseFunc
}

func (a *answer) Read(p []byte) (int, error) {
	silence := time.AfterFunc(a.timeout, func() { a.cancel(errTimeout) })
	n, err := a.body.Read(p)
	if !silence.Stop() && err != nil {
		return n, connectionFailure(errTimeout)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return n, connectionFailure(err)
	}
	return n, err
}

func (a *answer) Close() error {
	a.cancel(nil)
	return a.body.Close()
}
