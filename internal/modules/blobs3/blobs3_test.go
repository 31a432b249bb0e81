package blobs3_test

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/blob/blobtest"
	"github.com/telo-operator/telo-operator/internal/modules/blobs3"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const keyID, key, token = "AKIAQ7WZ3KD9", "Zq8mVx2Lr7Kd4wNb9Tf3", "Hs6uPc1Yg5Je0Ra"

func newApp(t *testing.T, endpoint, fields string) blobtest.App {
	return blobtest.New(t, blobs3.Module, fmt.Sprintf(
		"kind: BlobS3.Store\nendpoint: %q\nbucket: uploads\naccessKeyId: \"%s\\n\"\nsecretAccessKey: %s\n%s", endpoint, keyID, key, fields))
}

func boot(t *testing.T, intercept func(http.ResponseWriter, *http.Request) bool, fields string) blobtest.App {
	a := newApp(t, newFake(t, intercept).URL, fields)
	a.Boot()
	return a
}

func TestItIsAStore(t *testing.T) {
	blobtest.Run(t, func(t *testing.T) blobtest.App { return boot(t, nil, "") })
}

func TestOnARealServer(t *testing.T) {
	endpoint := os.Getenv("TELO_TEST_S3_URL")
	if endpoint == "" {
		t.Skip("TELO_TEST_S3_URL is not set; hack/with-s3 sets it")
	}
	newReal := func(t *testing.T, bucket, key string) blobtest.App {
		return blobtest.New(t, blobs3.Module, fmt.Sprintf("kind: BlobS3.Store\nendpoint: %q\nbucket: %s\nprefix: %s/\naccessKeyId: %q\nsecretAccessKey: %q",
			endpoint, bucket, uuid.NewString(), os.Getenv("TELO_TEST_S3_KEY_ID"), key))
	}
	blobtest.Run(t, func(t *testing.T) blobtest.App {
		a := newReal(t, "uploads", os.Getenv("TELO_TEST_S3_KEY"))
		a.Boot()
		return a
	})
	assert.ErrorContains(t, newReal(t, "uploads", key).Refusal(), "403 SignatureDoesNotMatch")
	assert.ErrorContains(t, newReal(t, "absent", os.Getenv("TELO_TEST_S3_KEY")).Refusal(), "404 NoSuchBucket")
}

func TestARefusalHasItsCodeAndNoCredential(t *testing.T) {
	service := newFake(t, func(w http.ResponseWriter, r *http.Request) bool {
		assert.Contains(t, r.Header.Get("Authorization"), "Credential="+keyID+"/")
		assert.Contains(t, r.Header.Get("Authorization"), "/eu-north-1/s3/")
		assert.Equal(t, token, r.Header.Get("X-Amz-Security-Token"))
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, "<Error><Code>InvalidToken</Code><Message>%s %s %s</Message></Error>", keyID, key, token)
		return true
	})
	err := newApp(t, service.URL, "region: eu-north-1\nsessionToken: "+token).Refusal()
	require.ErrorContains(t, err, "cannot list the bucket: the service answered 403 InvalidToken")
	assert.NotRegexp(t, keyID+"|"+key+"|"+token, fault.Describe(err))
}

func TestTheProcesssEnvironmentChangesNoRequest(t *testing.T) {
	elsewhere := newFake(t, func(http.ResponseWriter, *http.Request) bool { return assert.Fail(t, "a request went elsewhere") })
	for _, name := range []string{"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "HTTP_PROXY"} {
		t.Setenv(name, elsewhere.URL)
	}
	for _, name := range []string{
		"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_REGION", "AWS_PROFILE", "AWS_CA_BUNDLE",
		"AWS_EXECUTION_ENV", "AWS_LAMBDA_FUNCTION_NAME", "_X_AMZN_TRACE_ID",
	} {
		t.Setenv(name, "of-the-process")
	}
	a := boot(t, func(_ http.ResponseWriter, r *http.Request) bool {
		assert.NotContains(t, fmt.Sprint(r.Header), "of-the-process")
		assert.NotContains(t, r.Header.Get("Authorization"), "accept-encoding", "proxies rewrite it")
		assert.Equal(t, "identity", r.Header.Get("Accept-Encoding"))
		return false
	}, "")
	require.NoError(t, a.Put("k", []byte("x")))
}

func TestAServerThatIsNoS3ServiceIsRefused(t *testing.T) {
	for complaint, answer := range map[string]http.HandlerFunc{
		"not that of an S3 service": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html><p>Welcome</p></html>") },
		"answered 307":              func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusTemporaryRedirect) },
		"answered 403": func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusForbidden)
			for endless := bytes.Repeat([]byte("<a>"), 1000); ; {
				if _, err := w.Write(endless); err != nil {
					return
				}
			}
		},
	} {
		service := httptest.NewServer(answer)
		t.Cleanup(service.Close)
		assert.ErrorContains(t, newApp(t, service.URL, "").Refusal(), complaint)
	}
}

func TestBadSettingsAreRefusedBeforeAnyRequest(t *testing.T) {
	service := newFake(t, func(http.ResponseWriter, *http.Request) bool { return assert.Fail(t, "a request was sent") })
	address := service.Listener.Addr().String()
	for _, endpoint := range []string{address, "ftp://" + address, "http://me:hunter2@" + address, service.URL + "?a=b"} {
		problems := newApp(t, endpoint, "").Compile().Diagnostics.Errors()
		require.Len(t, problems, 1, endpoint)
		assert.Contains(t, problems[0].String(), "'endpoint' must be")
		assert.NotContains(t, problems[0].String(), "hunter2")
	}
	for _, prefix := range []string{"../", "open", `!cel "'a/' + '../'"`} {
		assert.ErrorContains(t, newApp(t, service.URL, "prefix: "+prefix).Refusal(), "prefix")
	}
}

// oneServer is a network on which every address leads to the same server.
type oneServer struct {
	kernel.Network
	address string
}

func (o oneServer) Dial(ctx context.Context, network, _ string) (net.Conn, error) {
	return o.Network.Dial(ctx, network, o.address)
}

func TestAnObjectIsNamedByBucketPrefixAndKey(t *testing.T) {
	for fields, want := range map[string]string{
		"prefix: a/b/":        "storage.test/uploads/a/b/c/d%21",
		"plainNames: true":    "storage.test/uploads/c/d",
		"virtualHosted: true": "uploads.storage.test/c/d%21",
	} {
		var last atomic.Value
		service := newFake(t, func(_ http.ResponseWriter, r *http.Request) bool {
			last.Store(r.Host + r.URL.EscapedPath())
			return false
		})
		a := newApp(t, "http://storage.test/", fields)
		a.Host.Network = oneServer{a.Host.Network, service.Listener.Addr().String()}
		a.Boot()
		require.NoError(t, a.Put("c/d", []byte("x")))
		assert.Equal(t, want, last.Load())
	}
}

func TestAPartIsSentAgainAfterABusyAnswerAndALostOne(t *testing.T) {
	var sent atomic.Int64
	a := boot(t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Get("partNumber") != "2" {
			return false
		}
		switch sent.Add(1) {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
			return true
		case 2:
			panic(http.ErrAbortHandler)
		}
		return false
	}, "")
	require.NoError(t, a.Put("k", moduletest.Repeat(make([]byte, 1<<20), 9).Stream))
	assert.Equal(t, int64(9<<20), a.Call("head", "key", "k").At("size"))
}

func TestACompletionThatFailsUnderStatus200IsAFailure(t *testing.T) {
	for document, complaint := range map[string]string{"  <Error><Code>InvalidPart</Code></Error>": "InvalidPart", "  ": "not that of an S3 service"} {
		a := boot(t, func(w http.ResponseWriter, r *http.Request) bool {
			completes := r.Method == http.MethodPost && r.URL.Query().Has("uploadId")
			if completes {
				fmt.Fprint(w, document)
			}
			return completes
		}, "")
		assert.ErrorContains(t, a.Put("k", moduletest.Repeat(make([]byte, 1<<20), 9).Stream), complaint)
	}
}

func TestADownloadThatBreaksOffOrStallsFails(t *testing.T) {
	for complaint, stalls := range map[string]bool{"unexpected EOF": false, "silent for longer": true} {
		t.Run(complaint, func(t *testing.T) {
			t.Parallel()
			a := boot(t, func(w http.ResponseWriter, r *http.Request) bool {
				if r.URL.Path != "/uploads/k!" {
					return false
				}
				w.Header().Set("Content-Length", "8")
				fmt.Fprint(w, "half")
				if stalls && r.Method == http.MethodGet {
					w.(http.Flusher).Flush()
					<-r.Context().Done()
				}
				return true
			}, "timeout: "+map[bool]string{false: "1m", true: "2s"}[stalls])
			_, err := a.Read(a.Open("k"))
			assert.ErrorContains(t, err, complaint)
		})
	}
}

func TestAnUploadIsChargedForOnePartAtMost(t *testing.T) {
	limited := func(bytes int64) blobtest.App {
		a := newApp(t, newFake(t, nil).URL, "")
		a.Host.Limits.CallBytes = bytes
		a.Boot()
		return a
	}
	megabytes := func(count int64) any { return moduletest.Repeat(make([]byte, 1<<20), count).Stream }
	assert.NoError(t, limited(6<<20).Put("k", megabytes(11)))
	small := limited(4 << 20)
	assert.NoError(t, small.Put("k", megabytes(1)))
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(small.Put("k", megabytes(5))))
}
