package plugin

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/inventory"
	"github.com/telo-operator/telo-operator/internal/text"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func newTreeCommand(s *session) *cobra.Command {
	command := &cobra.Command{
		Use: "tree NAME", Short: "Draw an application's resources, what blocks them, and what they hold",
		Example: `  kubectl telo tree shop
  kubectl telo tree shop -o mermaid`,
		Args: oneName, ValidArgsFunction: s.completeApplications,
	}
	format := addFormatFlag(command, mermaidFormat, jsonFormat)
	command.RunE = func(command *cobra.Command, args []string) error {
		app, err := s.application(command.Context(), args[0])
		if err != nil {
			return err
		}
		t, err := treeOf(app)
		if err != nil {
			return err
		}
		switch format.chosen {
		case jsonFormat:
			return printJSON(s.Out, t)
		case mermaidFormat:
			_, err = io.WriteString(s.Out, t.mermaid())
		default:
			_, err = io.WriteString(s.Out, t.text())
		}
		return err
	}
	return command
}

// tree is an application as its status tells it.
type tree struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Ready, Reason and Message are those of the condition Ready.
	Ready         string `json:"ready"`
	Reason        string `json:"reason,omitempty"`
	Message       string `json:"message,omitempty"`
	Revision      string `json:"revision,omitempty"`
	ReadyRevision string `json:"readyRevision,omitempty"`
	// Stale is set if the manager has yet to look at the present spec.
	Stale bool `json:"stale,omitempty"`
	// Truncated is set if status may not have had room for every resource.
	Truncated bool                       `json:"truncated,omitempty"`
	Resources []*treeResource            `json:"resources"`
	Outputs   map[string]json.RawMessage `json:"outputs,omitempty"`
}

// treeResource has no state if status does not list it, and only its effects tell of it.
type treeResource struct {
	v1alpha1.ResourceStatus
	// Blocks names the resources that wait for this one.
	Blocks []string `json:"blocks,omitempty"`
	// Needs names those whose effects its own were made from.
	Needs   []string     `json:"needs,omitempty"`
	Effects []treeEffect `json:"effects,omitempty"`
}

type treeEffect struct {
	ID          string            `json:"id"`
	Description string            `json:"description"`
	State       string            `json:"state"`
	Object      *inventory.Object `json:"object,omitempty"`
}

func treeOf(app *v1alpha1.TeloApplication) (*tree, error) {
	status := &app.Status
	t := &tree{
		Namespace: app.Namespace, Name: app.Name, Ready: "Unknown", Revision: status.Revision, ReadyRevision: status.ReadyRevision,
		Stale: status.ObservedGeneration != app.Generation, Truncated: len(status.Resources) == text.MaxListed,
		Resources: []*treeResource{}, Outputs: map[string]json.RawMessage{},
	}
	if ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ReadyCondition); ready != nil {
		t.Ready, t.Reason, t.Message = string(ready.Status), ready.Reason, ready.Message
	}
	for name, output := range status.Outputs {
		// The API server writes <, > and & as escapes.
		parsed, err := value.ParseJSON(output.Raw)
		if err == nil {
			t.Outputs[name], err = value.AppendJSON(nil, parsed)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, listed := range status.Resources {
		t.Resources = append(t.Resources, &treeResource{ResourceStatus: listed})
	}
	for _, listed := range status.Resources {
		if listed.BlockedBy != "" {
			blocker := t.resource(listed.BlockedBy)
			blocker.Blocks = append(blocker.Blocks, listed.Name)
		}
	}
	listed, err := inventory.Decode(status.Inventory)
	if err != nil {
		return nil, err
	}
	t.addEffects(listed.Entries)
	// An earlier release of the manager publishes no inventory.
	for _, effect := range status.Effects {
		if listed.Entry(effect.ID) == nil {
			holder := t.resource(effect.Resource)
			holder.Effects = append(holder.Effects, treeEffect{ID: effect.ID, Description: effect.Description, State: effect.State})
		}
	}
	return t, nil
}

// resource returns the one with a name, and adds it if there is none.
func (t *tree) resource(name string) *treeResource {
	at := slices.IndexFunc(t.Resources, func(r *treeResource) bool { return r.Name == name })
	if at < 0 {
		at, t.Resources = len(t.Resources), append(t.Resources, &treeResource{ResourceStatus: v1alpha1.ResourceStatus{Name: name}})
	}
	return t.Resources[at]
}

func (t *tree) addEffects(entries []inventory.Entry) {
	holders := map[string]string{}
	for _, entry := range entries {
		holders[entry.ID], holders[entry.Group] = entry.Resource, entry.Resource
	}
	for _, entry := range entries {
		holder, effect := t.resource(entry.Resource), treeEffect{ID: entry.ID, Description: entry.Description, State: string(entry.State), Object: entry.Object}
		if entry.Refusing {
			effect.State = "Refusing"
		}
		holder.Effects = append(holder.Effects, effect)
		for _, need := range entry.Needs {
			if name := holders[need]; name != "" && name != holder.Name && !slices.Contains(holder.Needs, name) {
				holder.Needs = append(holder.Needs, name)
			}
		}
	}
	// Objects are applied side by side, so the ledger has them in no lasting order.
	for _, r := range t.Resources {
		slices.Sort(r.Needs)
		slices.SortFunc(r.Effects, func(a, b treeEffect) int { return cmp.Compare(a.Description, b.Description) })
	}
}
