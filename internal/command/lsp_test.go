package command

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"
)

// frames NAME gives each line of a file the header of a language server's message.
func frames(ts *testscript.TestScript, _ bool, args []string) {
	var framed []byte
	for line := range strings.Lines(ts.ReadFile(args[0])) {
		framed = fmt.Appendf(framed, "Content-Length: %d\r\n\r\n%s", len(line), line)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), framed, 0o600))
}

// The script types as a user would, with nothing configured but what the page gives.
func TestNeovimWorksAsItsPageConfiguresIt(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	if exec.CommandContext(ctx, "nvim", "--clean", "--headless", "+execute has('nvim-0.11') ? 'quit' : 'cquit'").Run() != nil {
		t.Skip("it needs Neovim 0.11 or later")
	}
	page, err := os.ReadFile("../../docs/editors.md")
	require.NoError(t, err)
	home := t.TempDir()
	config := filepath.Join(home, "init.lua")
	require.NoError(t, os.WriteFile(config, regexp.MustCompile("(?s)```lua\n(.*?)```").FindSubmatch(page)[1], 0o600))
	require.NoError(t, os.CopyFS(filepath.Join(home, "shop"), os.DirFS("../lsp/testdata/shop")))
	script, err := filepath.Abs("testdata/neovim.lua")
	require.NoError(t, err)

	editor := exec.CommandContext(ctx, "nvim", "--clean", "-l", script, config)
	editor.Dir, editor.Env = filepath.Join(home, "shop"), []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	output, err := editor.CombinedOutput()
	require.NoError(t, err, "%s", output)
	t.Logf("%s", output)
}
