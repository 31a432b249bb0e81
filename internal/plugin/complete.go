package plugin

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// completionLimit keeps a cluster that does not answer from freezing the shell.
const completionLimit = 5 * time.Second

func completeFlag(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	_ = command.RegisterFlagCompletionFunc(flag, complete) // It fails only for a flag that does not exist.
}

func (s *session) completeApplications(command *cobra.Command, args []string, word string) ([]string, cobra.ShellCompDirective) {
	namespace, _, err := s.kubeconfig.ToRawKubeConfigLoader().Namespace()
	if err != nil || len(args) > 0 {
		return startingWith(word, nil)
	}
	return startingWith(word, s.names(command.Context(), v1alpha1.GroupVersion.WithResource("teloapplications"), namespace))
}

func (s *session) completeNamespaces(command *cobra.Command, _ []string, word string) ([]string, cobra.ShellCompDirective) {
	return startingWith(word, s.names(command.Context(), schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}, ""))
}

func (s *session) completeContexts(_ *cobra.Command, _ []string, word string) ([]string, cobra.ShellCompDirective) {
	config, _ := s.kubeconfig.ToRawKubeConfigLoader().RawConfig() // One that cannot be read has no contexts.
	return startingWith(word, slices.Sorted(maps.Keys(config.Contexts)))
}

// names lists only metadata, since an application holds its files. A shell has no place for an error,
// so after one there are no names.
func (s *session) names(ctx context.Context, resource schema.GroupVersionResource, namespace string) []string {
	ctx, cancel := context.WithTimeout(ctx, completionLimit)
	defer cancel()
	config, err := s.kubeconfig.ToRESTConfig()
	if err != nil {
		return nil
	}
	cluster, err := metadata.NewForConfig(config)
	if err != nil {
		return nil
	}
	list, err := cluster.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	names := make([]string, len(list.Items))
	for i, item := range list.Items {
		names[i] = item.Name
	}
	return names
}

func startingWith(word string, names []string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, word) }), cobra.ShellCompDirectiveNoFileComp
}
