package command

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/telo-operator/telo-operator/internal/scaffold"
)

func newInitCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use: "init NAME", Short: "Start a project: an API on SQLite, a test, and a kustomization",
		Long: `Write a small working project into the folder NAME, which also names the application. NAME may be a path, such as
apps/notes or a dot. If one of the project's files exists, nothing is written.`,
		Example:           "  telo init notes",
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return usageErrorf("give the project one name, as in: telo init notes")
			}
			return s.startProject(args[0])
		},
	}
}

func (s *session) startProject(folder string) error {
	files, err := scaffold.Create(folder)
	if err != nil {
		return err
	}
	for _, name := range files {
		s.stdout.printf("created %s\n", printable(filepath.Join(folder, name)))
	}
	s.stdout.printf(`
In that folder:
  telo test             runs the test
  telo run --watch .    serves http://localhost:8080/notes, and follows your edits
  kubectl apply -k .    deploys it to a cluster that has the operator
`)
	return nil
}
