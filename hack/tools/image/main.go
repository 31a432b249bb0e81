// Command image builds the operator's container image without a container engine.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

type options struct {
	binaries, architecture, tag, output string
	push                                bool
}

func main() {
	var o options
	flag.StringVar(&o.binaries, "binaries", "", "The folder that holds manager and telo, built for Linux.")
	flag.StringVar(&o.architecture, "arch", "amd64", "The architecture of the binaries.")
	flag.StringVar(&o.tag, "tag", "", "The image's name.")
	flag.StringVar(&o.output, "output", "image.tar", "The archive to write.")
	flag.BoolVar(&o.push, "push", false, "Also push the image, with the credentials of `docker login`.")
	flag.Parse()
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(o options) error {
	tag, err := name.NewTag(o.tag)
	if err != nil {
		return err
	}
	image, err := build(o)
	if err != nil {
		return err
	}
	if err := tarball.WriteToFile(o.output, tag, image); err != nil || !o.push {
		return err
	}
	return remote.Write(tag, image, remote.WithAuthFromKeychain(authn.DefaultKeychain))
}

func build(o options) (v1.Image, error) {
	system, systemErr := systemLayer()
	binaries, binariesErr := binariesLayer(o.binaries, "manager", "telo")
	base, baseErr := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: o.architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User:       "65532:65532",
			Entrypoint: []string{"/usr/bin/manager"},
			Env:        []string{"PATH=/usr/bin"},
			WorkingDir: "/",
		},
	})
	if err := errors.Join(systemErr, binariesErr, baseErr); err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, system, binaries)
}
