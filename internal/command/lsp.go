package command

import (
	"context"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/telo-operator/telo-operator/internal/lsp"
	"github.com/telo-operator/telo-operator/internal/version"
)

func newLSPCommand(s *session) *cobra.Command {
	command := &cobra.Command{
		Use: "lsp", Short: "Serve an editor with diagnostics, completion and more",
		Long: "Speak the Language Server Protocol on standard input and output. An editor starts this command.",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usageErrorf("lsp takes no arguments; the editor names the files")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: interruptibly(func(ctx context.Context, _ []string) error {
			// Whatever else in the process prints must not reach the editor.
			editor := os.Stdout
			os.Stdout = os.Stderr
			return lsp.Serve(ctx, os.Stdin, editor, lsp.Options{
				Runtime: s.runtime, Fetcher: s.newCompiler().fetcher, Version: version.String(),
				Log: slog.New(slog.NewTextHandler(os.Stderr, nil)),
			})
		}),
	}
	// Some editors pass this to every server.
	command.Flags().Bool("stdio", true, "use standard input and output, which is the only way")
	return command
}
