package main

import (
	"context"
	"errors"
	"os"

	"github.com/telo-operator/telo-operator/cluster/dedicated/pod"
)

// runPod runs the bundle that the manager has made for a dedicated application.
func (c *command) runPod(ctx context.Context) error {
	c.pod.Folder, c.pod.Stdout, c.pod.Stderr = c.paths[0], os.Stdout, os.Stderr
	err := pod.Run(ctx, c.runtime, c.pod)
	if failure, failed := errors.AsType[*pod.Failure](err); failed && c.report != "" {
		err = errors.Join(err, os.WriteFile(c.report, failure.Encode(), 0o600))
	}
	return err
}
