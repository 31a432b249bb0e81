// Command demo runs the operator on a local control plane, with a working application and a broken one.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

func main() {
	once := flag.Bool("once", false, "Exit after showing the examples.")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx, *once)
	interrupted := ctx.Err() != nil
	stop()
	if err != nil && !interrupted {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, once bool) (err error) {
	fmt.Println("Starting etcd and an API server, and installing the CRD...")
	cluster, err := testenv.Start(testenv.Options{Controllers: testenv.HasControllers()})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	state, err := os.MkdirTemp("", "telo-state-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(state)

	fmt.Println("Building and starting the manager...")
	manager, err := cluster.RunManager("--state-dir", state)
	if err != nil {
		return err
	}
	defer manager.Stop()
	if err := show(ctx, cluster); err != nil {
		return fmt.Errorf("%w\nThe manager's log:\n%s", err, manager.Log())
	}
	if once {
		return nil
	}
	fmt.Printf("\nTo play with it in another terminal:\n\n  export KUBECONFIG=%s PATH=%s:$PATH\n  kubectl get telo\n  tail -f %s\n\n",
		cluster.Kubeconfig, cluster.Assets, manager.LogFile)
	fmt.Println("Ctrl-C stops everything and removes its files.")
	<-ctx.Done()
	return nil
}

func show(ctx context.Context, cluster *testenv.Cluster) error {
	err := kubectl(ctx, cluster,
		"apply -f examples/hello -f examples/broken",
		"wait telo/hello --for=condition=Ready --timeout=2m",
		"wait telo/broken --for=condition=Deferred --timeout=2m")
	if err != nil {
		return err
	}
	var hello v1alpha1.TeloApplication
	if err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "hello"}, &hello); err != nil {
		return err
	}
	if len(hello.Status.Ports) == 0 {
		return errors.New("hello is ready, but its status has no port")
	}
	url := "http://" + hello.Status.Ports[0].Address + "/greet/Kubernetes"
	answer, err := testenv.Get(ctx, url)
	if err != nil {
		return err
	}
	fmt.Printf("\n$ curl %s\n%s\n", url, answer)
	return kubectl(ctx, cluster, "describe telo broken", "get telo")
}

func kubectl(ctx context.Context, cluster *testenv.Cluster, commands ...string) error {
	for _, arguments := range commands {
		fmt.Println("\n$ kubectl", arguments)
		command := cluster.KubectlCommand(ctx, strings.Fields(arguments)...)
		command.Dir, command.Stdout, command.Stderr = testenv.Root(), os.Stdout, os.Stderr
		if err := command.Run(); err != nil {
			return fmt.Errorf("kubectl %s: %w", arguments, err)
		}
	}
	return nil
}
