package plugin

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/pods"
)

// lookEvery is how often --follow looks for new pods, and opens a stream again that has ended.
const lookEvery = 2 * time.Second

type logsCommand struct {
	*session
	follow, previous bool
	since            time.Duration
	tail             int
	format           *format

	app *v1alpha1.TeloApplication
	api coreclient.PodInterface
	// printing keeps the lines of several pods apart.
	printing sync.Mutex
}

func newLogsCommand(s *session) *cobra.Command {
	l := &logsCommand{session: s}
	command := &cobra.Command{
		Use: "logs NAME", Short: "Print an application's own records, from all its replicas",
		Example: `  kubectl telo logs shop
  kubectl telo logs shop -f --tail 20`,
		Args: oneName, ValidArgsFunction: s.completeApplications,
		RunE: func(command *cobra.Command, args []string) error { return l.run(command.Context(), args[0]) },
	}
	flags := command.Flags()
	flags.BoolVarP(&l.follow, "follow", "f", false, "Go on printing, also from pods that start later")
	flags.BoolVarP(&l.previous, "previous", "p", false, "Print from the containers that have ended before the present ones")
	flags.DurationVar(&l.since, "since", 0, "Print only records newer than a duration, such as 5s, 2m or 3h")
	flags.IntVar(&l.tail, "tail", -1, "Print only so many of the latest records; -1 prints all")
	command.MarkFlagsMutuallyExclusive("follow", "previous")
	l.format = addFormatFlag(command, jsonFormat)
	return command
}

// replica is the log of one pod.
type replica struct {
	name      string
	dedicated bool
	// last is the kubelet's time of the last line that was read, and atLast how many lines have had that time.
	last   time.Time
	atLast int
	// busy is held while a stream of it is open.
	busy sync.Mutex
}

func (l *logsCommand) run(ctx context.Context, name string) (err error) {
	if l.app, err = l.application(ctx, name); err != nil {
		return err
	}
	config, err := l.kubeconfig.ToRESTConfig()
	if err != nil {
		return err
	}
	config.QPS = -1
	core, err := coreclient.NewForConfig(config)
	if err != nil {
		return err
	}
	l.api = core.Pods(l.app.Namespace)
	replicas := map[types.UID]*replica{}
	found, err := l.findReplicas(ctx, l.app, replicas)
	switch {
	case err != nil:
		return err
	case len(found) == 0 && l.previous:
		return fmt.Errorf("no pod of %s has a container that has been restarted", l.app.Name)
	case len(found) == 0 && !l.follow:
		return fmt.Errorf("no pod runs %s. `kubectl describe telo %[1]s` says why, unless its manager runs outside the cluster and has the log itself", l.app.Name)
	}
	err = l.printPast(ctx, found)
	if !l.follow || apierrors.IsForbidden(err) {
		return err
	}
	return l.printFuture(ctx, replicas)
}

// findReplicas returns the pods that have a log of the application, and adds the new ones to those that are known.
func (l *logsCommand) findReplicas(ctx context.Context, app *v1alpha1.TeloApplication, known map[types.UID]*replica) (found []*replica, _ error) {
	all, err := l.api.List(ctx, metav1.ListOptions{LabelSelector: pods.Selector().String()})
	if err != nil {
		return nil, err
	}
	// Until a new revision is ready, the last one may serve from another runner.
	mayMove := app.Status.ObservedGeneration != app.Generation || app.Status.Revision != app.Status.ReadyRevision
	for _, pod := range all.Items {
		key, isRunner := pods.KeyOf(&pod, "")
		isOwn := key.Dedicated && key.Name == app.Name || !key.Dedicated && (mayMove || app.Spec.Dedicated == nil && key.Name == app.Spec.RunnerOrDefault())
		if !isRunner || !isOwn || !l.hasLog(&pod) {
			continue
		}
		if known[pod.UID] == nil {
			known[pod.UID] = &replica{name: pod.Name, dedicated: key.Dedicated}
		}
		found = append(found, known[pod.UID])
	}
	return found, nil
}

func (l *logsCommand) hasLog(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		hasRun := status.LastTerminationState.Terminated != nil
		return status.Name == pods.ContainerName && (hasRun || !l.previous && status.State.Waiting == nil)
	})
}

// printPast merges what the replicas have logged so far, by time. A pod that cannot be read does not hide the others.
func (l *logsCommand) printPast(ctx context.Context, replicas []*replica) error {
	const parallel = 8
	records, failures := make([][]record, len(replicas)), make([]error, len(replicas))
	var readers errgroup.Group
	readers.SetLimit(parallel)
	for i, from := range replicas {
		readers.Go(func() error {
			failures[i] = l.read(ctx, from, false, func(r record) { records[i] = append(records[i], r) })
			return nil
		})
	}
	_ = readers.Wait() // Errors are in failures.
	all := slices.Concat(records...)
	slices.SortStableFunc(all, func(a, b record) int { return a.at.Compare(b.at) })
	if l.tail >= 0 {
		all = all[max(0, len(all)-l.tail):]
	}
	for _, r := range all {
		if err := l.print(r); err != nil {
			return err
		}
	}
	return errors.Join(failures...)
}

// printFuture streams from each replica until ctx is done. It outlasts restarts, rollouts and lost connections.
func (l *logsCommand) printFuture(ctx context.Context, known map[types.UID]*replica) error {
	ctx, cancel := context.WithCancelCause(ctx)
	var streams sync.WaitGroup
	defer streams.Wait()
	defer cancel(nil)
	for {
		app, err := l.application(ctx, l.app.Name)
		if apierrors.IsNotFound(err) {
			// Its pods may still be undoing it.
			app, err = l.app, nil
		}
		var found []*replica
		if err == nil {
			found, err = l.findReplicas(ctx, app, known)
		}
		l.complain(ctx, err)
		for _, from := range found {
			if from.busy.TryLock() {
				streams.Go(func() {
					defer from.busy.Unlock()
					l.complain(ctx, l.read(ctx, from, true, func(r record) {
						if err := l.print(r); err != nil {
							cancel(err)
						}
					}))
				})
			}
		}
		select {
		case <-time.After(lookEvery):
		case <-ctx.Done():
			if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
				return cause
			}
			return nil
		}
	}
}

func (l *logsCommand) complain(ctx context.Context, err error) {
	l.printing.Lock()
	defer l.printing.Unlock()
	if err != nil && ctx.Err() == nil && !apierrors.IsNotFound(err) {
		fmt.Fprintln(l.ErrOut, "warning:", err)
	}
}

// read hands over the application's records that have not been read of a replica yet.
func (l *logsCommand) read(ctx context.Context, from *replica, follow bool, found func(record)) error {
	options := &corev1.PodLogOptions{Container: pods.ContainerName, Follow: follow, Previous: l.previous, Timestamps: true}
	if !from.last.IsZero() {
		options.SinceTime = &metav1.Time{Time: from.last}
	} else if l.since > 0 {
		options.SinceSeconds = new(int64((l.since + time.Second - 1) / time.Second))
	}
	stream, err := l.api.GetLogs(from.name, options).Stream(ctx)
	if err != nil {
		return fmt.Errorf("cannot read the log of the pod %s: %w", from.name, err)
	}
	defer stream.Close()
	// SinceTime is cut to the second, so the stream begins with lines that have been read.
	resumeAt, repeated := from.last, from.atLast
	for lines := bufio.NewReader(stream); ; {
		line, err := lines.ReadString('\n')
		// A line without its end is read again, whole, by the next stream.
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("the log of the pod %s has broken off: %w", from.name, err)
		}
		stamp, line, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		at, err := time.Parse(time.RFC3339Nano, stamp)
		switch {
		case err != nil, at.Before(resumeAt):
			continue
		case at.Equal(resumeAt) && repeated > 0:
			repeated--
			continue
		case at.Equal(from.last):
			from.atLast++
		default:
			from.last, from.atLast = at, 1
		}
		if r, isOwn := parseRecord(line, at, from, l.app.Name); isOwn {
			found(r)
		}
	}
}

func (l *logsCommand) print(r record) error {
	l.printing.Lock()
	defer l.printing.Unlock()
	if l.format.chosen == jsonFormat {
		return r.printJSON(l.Out)
	}
	_, err := io.WriteString(l.Out, r.String())
	return err
}
