package blobs3

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/telo-operator/telo-operator/kernel/expr"
)

const (
	// partSize is the same for all parts but the last, as some services demand. S3 takes no less than 5 MiB.
	partSize     = 8 << 20
	maxParts     = 10_000
	firstBuffer  = 16 << 10
	abortTimeout = 5 * time.Second
)

func (s store) Put(ctx context.Context, key, contentType string, content io.Reader) error {
	// The buffer is garbage afterwards, so one call can write any number of blobs.
	charged, turn := expr.NewTurn(ctx)
	defer turn.End(nil)
	parts := &partReader{source: content}
	if err := parts.next(charged); err != nil {
		return err
	}
	if parts.ended {
		_, err := s.client.call(ctx, request{method: http.MethodPut, object: s.objectOf(key), contentType: contentType, body: parts.buffer}, nil)
		return err
	}
	upload, err := startUpload(ctx, s.client, s.objectOf(key), contentType)
	if err != nil {
		return err
	}
	if err := upload.sendAll(charged, parts); err != nil {
		upload.abort(ctx)
		return err
	}
	return nil
}

// partReader cuts a source into parts, in one buffer that grows only as far as it must.
type partReader struct {
	source io.Reader
	buffer []byte
	ended  bool
}

// next is not io.ReadFull, which gives the same error for a short last part as a source does that broke off.
func (p *partReader) next(ctx context.Context) error {
	p.buffer = p.buffer[:0]
	for len(p.buffer) < partSize && !p.ended {
		if len(p.buffer) == cap(p.buffer) {
			size := max(firstBuffer, 2*cap(p.buffer))
			if err := expr.Spend(ctx, 0, int64(size-cap(p.buffer))); err != nil {
				return err
			}
			p.buffer = append(make([]byte, 0, size), p.buffer...)
		}
		n, err := p.source.Read(p.buffer[len(p.buffer):cap(p.buffer)])
		p.buffer = p.buffer[:len(p.buffer)+n]
		p.ended = err == io.EOF
		if err != nil && !p.ended {
			return err
		}
	}
	return nil
}

// upload is a multipart upload, of which readers see nothing until it is complete.
type upload struct {
	client     *client
	object, id string
}

type completion struct {
	XMLName xml.Name `xml:"http://s3.amazonaws.com/doc/2006-03-01/ CompleteMultipartUpload"`
	Parts   []part   `xml:"Part"`
}

type part struct {
	PartNumber int
	ETag       string
}

func startUpload(ctx context.Context, c *client, object, contentType string) (upload, error) {
	var started struct {
		ID string `xml:"UploadId"`
	}
	_, err := c.call(ctx, request{method: http.MethodPost, object: object, query: url.Values{"uploads": {""}}, contentType: contentType}, &started)
	if err == nil && started.ID == "" {
		err = errors.New("the service gave the upload no id")
	}
	return upload{client: c, object: object, id: started.ID}, err
}

func (u upload) request(method string, body []byte) request {
	return request{method: method, object: u.object, query: url.Values{"uploadId": {u.id}}, body: body}
}

// sendAll sends the part that has been read and all that follow, and completes the upload.
func (u upload) sendAll(ctx context.Context, parts *partReader) error {
	var sent completion
	for number := 1; len(parts.buffer) > 0; number++ {
		if number > maxParts {
			return fmt.Errorf("a blob in S3 is limited to %d GiB", int64(maxParts*partSize>>30))
		}
		asked := u.request(http.MethodPut, parts.buffer)
		asked.query.Set("partNumber", strconv.Itoa(number))
		header, err := u.client.call(ctx, asked, nil)
		if err != nil {
			return err
		}
		sent.Parts = append(sent.Parts, part{PartNumber: number, ETag: header.Get("ETag")})
		if err := parts.next(ctx); err != nil {
			return err
		}
	}
	document, err := xml.Marshal(sent)
	if err != nil {
		return err
	}
	asked := u.request(http.MethodPost, document)
	asked.contentType = "application/xml"
	var completed struct {
		XMLName xml.Name `xml:"CompleteMultipartUploadResult"`
	}
	_, err = u.client.call(ctx, asked, &completed)
	return err
}

// abort frees the parts, also for a call that was cancelled.
func (u upload) abort(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
	defer cancel()
	if _, err := u.client.call(ctx, u.request(http.MethodDelete, nil), nil); err != nil && !isMissingObject(err) {
		u.client.r.Logger().WarnContext(ctx, "The parts of a failed upload could not be removed", "object", u.object, "error", err.Error())
	}
}
