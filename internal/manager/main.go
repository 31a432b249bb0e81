// Package manager is the process of the operator: its flags, its log, and its election as leader.
// What it does once it leads is in the package controllers.
package manager

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/telo-operator/telo-operator/controllers"
	"github.com/telo-operator/telo-operator/controllers/runners"
	"github.com/telo-operator/telo-operator/internal/heap"
	"github.com/telo-operator/telo-operator/internal/version"
)

type options struct {
	controllers.Options
	log          zap.Options
	metrics      metricsserver.Options
	probeAddress string
	leaderElect  bool
	checkUpgrade bool
	version      bool
}

func (o *options) bindFlags(flags *flag.FlagSet) {
	flags.StringVar(&o.metrics.BindAddress, "metrics-bind-address", "0", "where to serve metrics, such as :8443; 0 serves none")
	flags.BoolVar(&o.metrics.SecureServing, "metrics-secure", true, "serve metrics over HTTPS, and only to authorized clients")
	flags.StringVar(&o.probeAddress, "health-probe-bind-address", ":8081", "where to serve /healthz and /readyz; 0 serves none")
	flags.BoolVar(&o.leaderElect, "leader-elect", false, "act only while holding a lease, so that several replicas can run")
	flags.BoolVar(&o.Pods.Shared, "runner-pods", os.Getenv("POD_NAME") != "",
		"run shared applications in pods, which the manager must be able to reach, and not in child processes; the default in a cluster")
	flags.BoolVar(&o.checkUpgrade, "check-upgrade", false, "try a runner's pod in each namespace by dry run, list where it would be refused, and exit")
	flags.BoolVar(&o.version, "version", false, "print the version and exit")
	o.BindFlags(flags)
	o.log.BindFlags(flags)
}

// Main runs the manager with the process's arguments. It exits with 1 if the manager fails.
func Main() {
	var o options
	o.bindFlags(flag.CommandLine)
	flag.Parse()
	if o.version {
		fmt.Println(version.String())
		return
	}
	log := newLogger(&o.log)
	ctrl.SetLogger(log)
	klog.SetLogger(log)
	if o.checkUpgrade {
		if err := checkUpgrade(ctrl.SetupSignalHandler(), o); err != nil {
			fmt.Fprintln(os.Stderr, "manager:", err)
			os.Exit(1)
		}
		return
	}
	heap.AddHeadroom(32 << 20)
	go heap.ReleaseWhenIdle()
	log.Info("Starting", "version", version.String())
	if err := run(ctrl.SetupSignalHandler(), o); err != nil {
		log.Error(err, "The manager has stopped")
		os.Exit(1)
	}
}

func checkUpgrade(ctx context.Context, o options) error {
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	cluster, err := client.New(config, client.Options{Scheme: newScheme()})
	if err != nil {
		return err
	}
	o.Pods.Shared, o.Pods.MayWrite = true, o.StateDir != ""
	passed, err := runners.Check(ctx, cluster, o.Pods, os.Stdout)
	if err == nil && !passed {
		return errors.New("some runners would be refused")
	}
	return err
}
