package blobs3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/telo-operator/telo-operator/kernel/expr"
)

const (
	// partSize is the same for all parts but the last, as some services demand. It is the least that S3 takes.
	partSize     = 5 << 20
	maxParts     = 10_000
	firstBuffer  = 20 << 10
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
		_, err := s.client.PutObject(ctx, &s3.PutObjectInput{
			Bucket: s.bucket, Key: s.objectOf(key), ContentType: &contentType, Body: bytes.NewReader(parts.buffer),
		})
		return reworded(err)
	}
	upload, err := s.startUpload(ctx, s.objectOf(key), contentType)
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
			size := min(max(firstBuffer, 4*cap(p.buffer)), partSize)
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
	store
	object, id *string
}

func (s store) startUpload(ctx context.Context, object *string, contentType string) (upload, error) {
	started, err := s.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: s.bucket, Key: object, ContentType: &contentType})
	if err != nil {
		return upload{}, reworded(err)
	}
	if aws.ToString(started.UploadId) == "" {
		return upload{}, errors.New("the service gave the upload no id")
	}
	return upload{store: s, object: object, id: started.UploadId}, nil
}

// sendAll sends the part that has been read and all that follow, and completes the upload.
func (u upload) sendAll(ctx context.Context, parts *partReader) error {
	var sent []types.CompletedPart
	for len(parts.buffer) > 0 {
		if len(sent) == maxParts {
			return fmt.Errorf("a blob in S3 is limited to %d GiB", int64(maxParts*partSize>>30))
		}
		number := int32(len(sent) + 1)
		part, err := u.client.UploadPart(ctx, &s3.UploadPartInput{
			Bucket: u.bucket, Key: u.object, UploadId: u.id, PartNumber: &number, Body: bytes.NewReader(parts.buffer),
		})
		if err != nil {
			return reworded(err)
		}
		sent = append(sent, types.CompletedPart{PartNumber: &number, ETag: part.ETag})
		if err := parts.next(ctx); err != nil {
			return err
		}
	}
	completed, err := u.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: u.bucket, Key: u.object, UploadId: u.id, MultipartUpload: &types.CompletedMultipartUpload{Parts: sent},
	})
	// The status is sent before the outcome is known, so an answer that ends there is no success.
	if err == nil && completed.ETag == nil && completed.Key == nil {
		return errNotS3
	}
	return reworded(err)
}

// abort frees the parts, also for a call that was cancelled.
func (u upload) abort(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
	defer cancel()
	_, err := u.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: u.bucket, Key: u.object, UploadId: u.id})
	if err != nil && !isMissing(err) {
		u.r.Logger().WarnContext(ctx, "The parts of a failed upload could not be removed", "object", *u.object, "error", reworded(err).Error())
	}
}
