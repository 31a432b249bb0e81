package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/remote"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

func (c *command) publish(ctx context.Context) error {
	if len(c.paths) != 2 {
		return errors.New("publish takes a PATH and a destination, as in: telo publish ./billing oci://registry.example.com/acme/billing")
	}
	with := c.newCompiler()
	a, err := c.loadOne(ctx, with, true)
	if err != nil {
		return err
	}
	if a.object != nil || !a.given.Bundle.Rooted {
		return errors.New("publish takes a manifest on this machine, or its folder")
	}
	destination, err := remote.DestinationOf(c.paths[1], a.Root.Document.Node.Get("metadata").Get("version").Text())
	if err != nil {
		return err
	}
	reached, err := c.reach(ctx, a.Program, with)
	if err != nil {
		return err
	}
	others, err := filesBeside(a.given, reached)
	if err != nil {
		return err
	}
	release, err := remote.NewRelease(a.given, others)
	if err != nil {
		return err
	}
	if err := c.checkRelease(ctx, release, destination, with); err != nil {
		return err
	}
	err = remote.Publish(ctx, c.remoteOptions(), release, destination, c.force)
	if errors.Is(err, remote.ErrVersionTaken) {
		return fmt.Errorf("cannot publish %s: %w; raise metadata.version, or give --force and break the imports that pin it", destination, err)
	} else if err != nil {
		return fmt.Errorf("cannot publish %s: %w", destination, err)
	}
	c.stdout.printf("%s\n", release.Import(destination))
	return nil
}

// filesBeside returns the files that a manifest reaches, by their paths from its folder.
func filesBeside(entry manifest.Source, reached map[string][]byte) (map[string][]byte, error) {
	folder := strings.TrimPrefix(path.Dir(entry.Path)+"/", "./")
	others := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(reached)) {
		relative, inside := strings.CutPrefix(name, folder)
		if !inside {
			outside := manifest.Source{Bundle: entry.Bundle, Path: name}
			return nil, fmt.Errorf("%s is outside the library's folder; move it inside, or publish it too and import it from oci://", outside)
		}
		if name != entry.Path {
			others[relative] = reached[name]
		}
	}
	return others, nil
}

// checkRelease compiles a release as its importers will, so that a broken one never takes a version.
func (c *command) checkRelease(ctx context.Context, release *remote.Release, at remote.Destination, with compiler) error {
	fetched := with.fetcher.Snapshot()
	maps.Copy(fetched, release.Snapshot(at))
	with.fetcher = remote.Replay(fetched)
	if found := findingsOf(c.load(ctx, release.Import(at), with)[0]); !found.OK {
		c.stderr.findings(found)
		return errors.New("the library would not compile from a registry, where only relative paths reach its files")
	}
	return nil
}
