package console

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/review/access"
	"github.com/mcptools/mcp-tools/internal/app/review/visible"
	"github.com/mcptools/mcp-tools/schema"
)

// edit opens draft, or else the request's arguments, in the user's editor, and
// returns the new draft. One with mistakes is kept, so that they can be corrected.
func (w *watcher) edit(ctx context.Context, call *access.Request, draft []byte) []byte {
	asked := []byte(visible.IndentedJSON(call.CurrentArguments()) + "\n")
	text := draft
	if text == nil {
		text = asked
	}
	text, err := w.runEditor(ctx, text)
	switch {
	case err != nil:
		w.say("Not edited: %v\n", printable{err})
		return draft
	case bytes.Equal(text, asked):
		w.say("Nothing was changed.\n")
		return nil
	}
	var f fields
	f.json("Edited to", text)
	for _, problem := range problems(call, text) {
		f.text("PROBLEM", problem)
	}
	w.say("%s", f.String())
	return text
}

// problems returns what the store would refuse in an edit.
func problems(call *access.Request, text []byte) []string {
	if err := CheckEdit(text); err != nil {
		return []string{err.Error()}
	}
	input, err := schema.Compile(call.Schema)
	if err != nil {
		return []string{err.Error()}
	}
	_, err = input.Prepare(text)
	var all []string
	if invalid, ok := errors.AsType[*schema.ArgumentsError](err); ok {
		for _, p := range invalid.Problems {
			all = append(all, cmp.Or(p.Path, "arguments")+": "+p.Message)
		}
	}
	return all
}

func (w *watcher) runEditor(ctx context.Context, text []byte) ([]byte, error) {
	file, err := os.CreateTemp("", "mcp-tools-arguments-*.json")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	editor := userCommand(ctx, editorName(), file.Name())
	editor.Stdout, editor.Stderr = w.Out, os.Stderr
	if w.input.terminal != nil {
		editor.Stdin = w.input.terminal
	}
	if err := editor.Run(); err != nil {
		return nil, fmt.Errorf("the editor failed (%w); $VISUAL or $EDITOR names it", err)
	}
	return os.ReadFile(file.Name())
}

// userCommand lets a variable such as $EDITOR hold flags, as in "code --wait". The shell
// reads the variable alone; args are its arguments.
func userCommand(ctx context.Context, command string, args ...string) *exec.Cmd {
	if runtime.GOOS == "windows" {
		argv := strings.Fields(command)
		return exec.CommandContext(ctx, argv[0], append(argv[1:], args...)...)
	}
	return exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", command + ` "$@"`, "sh"}, args...)...)
}

func editorName() string {
	fallback := "vi"
	if runtime.GOOS == "windows" {
		fallback = "notepad"
	}
	return cmp.Or(strings.TrimSpace(os.Getenv("VISUAL")), strings.TrimSpace(os.Getenv("EDITOR")), fallback)
}
