package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Root returns the project's folder, in or below which the program must have been started.
func Root() string { return root() }

var root = sync.OnceValue(func() string {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		panic(fmt.Errorf("cannot find the project's folder: %w", err))
	}
	return filepath.Dir(strings.TrimSpace(string(goMod)))
})

// Tool returns the folder of a tool that hack/tool knows, and installs it if need be.
func Tool(name string) (string, error) {
	command := exec.Command(filepath.Join(Root(), "hack", "tool"), name)
	command.Stderr = os.Stderr
	folder, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("cannot get %s: %w", name, err)
	}
	return string(folder), nil
}

// HasControllers reports whether Options.Controllers can be set: setup-envtest's binaries lack
// kube-controller-manager.
func HasControllers() bool {
	assets, err := Tool("kubernetes")
	if err == nil {
		_, err = os.Stat(filepath.Join(assets, "kube-controller-manager"))
	}
	return err == nil
}
