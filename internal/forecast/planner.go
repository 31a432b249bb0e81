package forecast

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/kernel/remote"
	"github.com/telo-operator/telo-operator/internal/objects"
	"github.com/telo-operator/telo-operator/internal/resolve"
	"github.com/telo-operator/telo-operator/kernel"
)

// Options say how objects would be applied, and what runs them.
type Options struct {
	// Config has the user's own identity.
	Config *rest.Config
	Mapper meta.RESTMapper
	// Modules are those of the runners, and Imports tells how to fetch libraries.
	Modules []kernel.Module
	Imports remote.Options
	// Source is a checkout of what spec.sourceRef names. It may be nil.
	Source fs.FS

	// These are the flags of kubectl apply.
	ServerSide, ForceConflicts bool
	FieldManager               string
}

// planner makes one forecast.
type planner struct {
	Options
	client  client.Client
	cluster *objects.Cluster
	runtime *kernel.Runtime
	given   givenObjects
	secrets secrets
}

// Make forecasts what applying objects would do. It covers the applications among them, and those
// that take files or variables from one of them, or in their own namespace look up one of them or what
// another application would write.
func Make(ctx context.Context, options Options, applied []*unstructured.Unstructured) (*Forecast, error) {
	p, err := newPlanner(options)
	if err != nil {
		return nil, err
	}
	forecast := &Forecast{}
	for _, object := range applied {
		tried, err := p.try(ctx, object, applied)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", describe(object), err)
		}
		p.given = append(p.given, tried)
		forecast.Applied = append(forecast.Applied, tried.steps()...)
	}
	updates, unknown, err := p.updates(ctx)
	if err != nil {
		return nil, err
	}
	if err := forecastTogether(ctx, updates); err != nil {
		return nil, err
	}
	for _, u := range updates {
		if u.isGiven() || u.isEdited() || len(u.steps) > 0 {
			u.noteTrouble()
			p.secrets.ofBoots = append(append(p.secrets.ofBoots, &u.secrets.own), u.secrets.ofBoots...)
			forecast.Applications = append(forecast.Applications, Application{Namespace: u.key.Namespace, Name: u.key.Name, Steps: sorted(u.steps), Notes: u.notes})
		}
	}
	// If nothing would change, neither would the applications that could not be listed.
	if len(forecast.Count()) > 0 {
		forecast.Applied = append(forecast.Applied, unknown...)
	}
	for step := range forecast.steps {
		p.secrets.show(step)
	}
	return forecast, nil
}

func newPlanner(options Options) (*planner, error) {
	options.Config = rest.CopyConfig(options.Config)
	// Warnings may quote an object's values.
	options.Config.QPS, options.Config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	options.Config.Wrap(func(next http.RoundTripper) http.RoundTripper { return readOnly{next} })
	httpClient, err := rest.HTTPClientFor(options.Config)
	if err != nil {
		return nil, err
	}
	scheme, types := runtime.NewScheme(), runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, v1alpha1.AddToScheme)
	if err := types.AddToScheme(scheme); err != nil {
		return nil, err
	}
	p := &planner{Options: options, runtime: kernel.NewRuntime(options.Modules...)}
	if p.client, err = client.New(options.Config, client.Options{HTTPClient: httpClient, Scheme: scheme, Mapper: options.Mapper}); err != nil {
		return nil, err
	}
	p.cluster, err = objects.NewCluster(options.Config, httpClient, p.client)
	return p, err
}

// readOnly refuses any request that could change the cluster, whatever code has made it.
type readOnly struct{ next http.RoundTripper }

func (r readOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	// The options of a DELETE are in its body, where this would not see them.
	isDryRun := request.Method != http.MethodDelete && request.URL.Query().Get("dryRun") == "All"
	isQuestion := strings.HasSuffix(request.URL.Path, "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews")
	if request.Method != http.MethodGet && !isDryRun && !isQuestion {
		return nil, fmt.Errorf("a forecast makes no %s request but as a dry run", request.Method)
	}
	return r.next.RoundTrip(request)
}

// updates returns the applications that the given objects may bear on, and a step for each namespace that cannot be searched for them.
func (p *planner) updates(ctx context.Context) (updates []*update, unknown []Step, _ error) {
	var namespaces []string
	for _, given := range p.given {
		if given.place.Namespace != "" && (given.mayChange() || p.Source != nil && given.place.Kind == applicationKind) && !slices.Contains(namespaces, given.place.Namespace) {
			namespaces = append(namespaces, given.place.Namespace)
		}
		if given.place.Kind != applicationKind || given.after == nil {
			continue
		}
		live, err := asApplication(given.before)
		if err != nil {
			return nil, nil, err
		}
		next, err := asApplication(given.after)
		if err != nil {
			return nil, nil, err
		}
		updates = append(updates, p.newUpdate(live, next))
	}
	for _, namespace := range namespaces {
		var others v1alpha1.TeloApplicationList
		if err := p.client.List(ctx, &others, client.InNamespace(namespace)); lacksRight(err) {
			unknown = append(unknown, Step{Verb: Unknown, Subject: "other applications in " + namespace, Reason: reasonOf(err)})
		} else if err != nil {
			return nil, nil, err
		}
		for _, other := range others.Items {
			key := client.ObjectKeyFromObject(&other)
			if !slices.ContainsFunc(updates, func(u *update) bool { return u.key == key }) {
				updates = append(updates, p.newUpdate(&other, &other))
			}
		}
	}
	return updates, unknown, nil
}

func (p *planner) changesSourceOf(app *v1alpha1.TeloApplication) bool {
	return slices.ContainsFunc(resolve.References(&app.Spec), func(ref resolve.Reference) bool {
		given := p.given.core(ref.Kind, app.Namespace, ref.Name)
		return given != nil && given.mayChange()
	})
}

// asApplication returns nil for nil.
func asApplication(object *unstructured.Unstructured) (app *v1alpha1.TeloApplication, err error) {
	if object != nil {
		app = &v1alpha1.TeloApplication{}
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, app)
	}
	return app, err
}
