package blobs3_test

import (
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

type object struct {
	contentType string
	content     []byte
	parts       map[string][]byte
}

// fake is as much of S3 as the store uses. It checks no signature: the tests on a real server do.
type fake struct {
	*httptest.Server

	mu      sync.Mutex
	objects map[string]object
	uploads map[string]object
	started int
}

// newFake starts a service. intercept, unless it is nil, reports whether it has answered a request itself.
func newFake(t *testing.T, intercept func(http.ResponseWriter, *http.Request) bool) *fake {
	f := &fake{objects: map[string]object{}, uploads: map[string]object{}}
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256(body)), r.Header.Get("X-Amz-Content-Sha256"))
		if intercept == nil || !intercept(w, r) {
			_, _ = w.Write(f.answer(w, r, body))
		}
	}))
	t.Cleanup(func() {
		f.Close()
		assert.Empty(t, f.uploads, "uploads that were neither completed nor aborted")
	})
	return f
}

func (f *fake) answer(w http.ResponseWriter, r *http.Request, body []byte) []byte {
	f.mu.Lock()
	defer f.mu.Unlock()
	name, query := r.URL.Path, r.URL.Query()
	id := query.Get("uploadId")
	switch {
	case query.Has("list-type"):
		return []byte("<ListBucketResult><Name>uploads</Name></ListBucketResult>")
	case query.Has("uploads"):
		f.started++
		f.uploads[strconv.Itoa(f.started)] = object{contentType: r.Header.Get("Content-Type"), parts: map[string][]byte{}}
		return fmt.Appendf(nil, "<InitiateMultipartUploadResult><UploadId>%d</UploadId></InitiateMultipartUploadResult>", f.started)
	case query.Has("partNumber"):
		tag := strconv.Quote(query.Get("partNumber"))
		f.uploads[id].parts[tag] = body
		w.Header().Set("ETag", tag)
	case id != "" && r.Method == http.MethodPost:
		var listed struct {
			Tags []string `xml:"Part>ETag"`
		}
		_ = xml.Unmarshal(body, &listed)
		whole := f.uploads[id]
		for _, tag := range listed.Tags {
			whole.content = append(whole.content, whole.parts[tag]...)
		}
		f.objects[name] = whole
		delete(f.uploads, id)
		return []byte("<CompleteMultipartUploadResult><ETag>1</ETag></CompleteMultipartUploadResult>")
	case id != "":
		delete(f.uploads, id)
	case r.Method == http.MethodPut:
		f.objects[name] = object{contentType: r.Header.Get("Content-Type"), content: body}
	case r.Method == http.MethodDelete:
		delete(f.objects, name)
	case f.objects[name].contentType == "":
		w.WriteHeader(http.StatusNotFound)
	default:
		w.Header().Set("Content-Type", f.objects[name].contentType)
		w.Header().Set("Content-Length", strconv.Itoa(len(f.objects[name].content)))
		return f.objects[name].content
	}
	return nil
}
