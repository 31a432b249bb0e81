package command

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/telo-operator/telo-operator/internal/kernel/remote"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

func newPublishCommand(s *session) *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use: "publish PATH oci://HOST/REPOSITORY[@VERSION]", Short: "Push a library, and print its pinned import",
		Long: `Check a library or an application, push it with the credentials of docker login, and print the import that pins it.
The tag is metadata.version; @VERSION is for a manifest that has none.`,
		Example: "  telo publish ./billing oci://registry.example.com/acme/billing",
		Args:    somePaths, ValidArgsFunction: completeManifests,
		RunE: interruptibly(func(ctx context.Context, args []string) error { return s.publish(ctx, args, force) }),
	}
	command.Flags().BoolVar(&force, "force", false, "replace a version that exists, which breaks the imports that pin it")
	return command
}

func (s *session) publish(ctx context.Context, args []string, force bool) error {
	if len(args) != 2 {
		return errors.New("publish takes a PATH and a destination, as in: telo publish ./billing oci://registry.example.com/acme/billing")
	}
	with := s.newCompiler()
	a, err := s.loadOne(ctx, args[0], with, true)
	if err != nil {
		return err
	}
	if a.object != nil || !a.given.Bundle.Rooted {
		return errors.New("publish takes a manifest on this machine, or its folder")
	}
	destination, err := remote.DestinationOf(args[1], a.Root.Document.Node.Get("metadata").Get("version").Text())
	if err != nil {
		return err
	}
	reached, err := s.reach(ctx, a.Program, with)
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
	if err := s.checkRelease(ctx, release, destination, with); err != nil {
		return err
	}
	err = remote.Publish(ctx, s.remoteOptions(), release, destination, force)
	if errors.Is(err, remote.ErrVersionTaken) {
		return fmt.Errorf("cannot publish %s: %w; raise metadata.version, or give --force and break the imports that pin it", destination, err)
	} else if err != nil {
		return fmt.Errorf("cannot publish %s: %w", destination, err)
	}
	s.stdout.printf("%s\n", release.Import(destination))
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
func (s *session) checkRelease(ctx context.Context, release *remote.Release, at remote.Destination, with compiler) error {
	fetched := with.fetcher.Snapshot()
	maps.Copy(fetched, release.Snapshot(at))
	with.fetcher = remote.Replay(fetched)
	if found := findingsOf(s.load(ctx, release.Import(at), with)[0]); !found.OK {
		s.stderr.findings(found)
		return errors.New("the library would not compile from a registry, where only relative paths reach its files")
	}
	return nil
}
