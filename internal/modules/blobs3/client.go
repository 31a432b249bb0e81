package blobs3

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	endpoints "github.com/aws/smithy-go/endpoints"
	"github.com/aws/smithy-go/middleware"

	"github.com/telo-operator/telo-operator/internal/modules/httpclient"
	"github.com/telo-operator/telo-operator/kernel"
)

const (
	attempts     = 3
	longestPause = 500 * time.Millisecond
)

// newClient gives the SDK all that it would otherwise look for. The SDK's config loader is not used,
// because it reads the process's environment and files, which belong to no one application.
func newClient(ctx context.Context, r *kernel.Resource, config config) (*s3.Client, error) {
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
	return s3.New(s3.Options{
		Region:             config.Region,
		EndpointResolverV2: oneBucket{*bucket},
		Credentials:        aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return credentials, nil }),
		HTTPClient:         sender{transport: transport, timeout: config.Timeout},
		Retryer:            retry.NewStandard(retryOptions),
		APIOptions:         []func(*middleware.Stack) error{leaveHeadersOut},

		// Many services beside Amazon's know neither the newer checksums nor "Expect: 100-continue".
		RequestChecksumCalculation:   aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation:   aws.ResponseChecksumValidationWhenRequired,
		ContinueHeaderThresholdBytes: -1,
	}), nil
}

// oneBucket sends every request to the URL that the manifest gives. The SDK's own resolver would read
// meanings into the names of the region and the bucket.
type oneBucket struct{ address url.URL }

func (b oneBucket) ResolveEndpoint(context.Context, s3.EndpointParameters) (endpoints.Endpoint, error) {
	return endpoints.Endpoint{URI: b.address}, nil
}

func retryOptions(options *retry.StandardOptions) {
	options.MaxAttempts = attempts
	options.Backoff = retry.NewExponentialJitterBackoff(longestPause)
	options.RateLimiter = ratelimit.None
	options.Retryables = append(options.Retryables,
		retry.RetryableHTTPStatusCode{Codes: map[int]struct{}{http.StatusTooManyRequests: {}}})
}

// leaveHeadersOut removes two of the SDK's steps. One copies a trace id from the process's environment.
// The other has Accept-Encoding signed, which proxies rewrite; the sender adds it after the signature.
func leaveHeadersOut(stack *middleware.Stack) error {
	_, traceErr := stack.Build.Remove("RecursionDetection")
	_, encodingErr := stack.Finalize.Remove("DisableAcceptEncodingGzip")
	return errors.Join(traceErr, encodingErr)
}
