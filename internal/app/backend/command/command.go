// Package command is the backend that runs a program.
package command

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
	"github.com/mcptools/mcp-tools/internal/proc"
	"github.com/mcptools/mcp-tools/internal/proc/confine"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// Settings describe a command tool.
type Settings struct {
	// Argv is the program and its arguments, which may hold placeholders.
	Argv []string
	// Dir is the absolute path of the folder in which the program runs.
	Dir string
	// Env is added to a minimal environment.
	Env map[string]string
	// MaxOutput is how many bytes of stdout are kept.
	MaxOutput int
	// Sandbox is nil for a program that runs unconfined.
	Sandbox *confine.Sandbox
}

type tool struct {
	argv      argv
	dir       string
	env       []string
	maxOutput int
	sandbox   *confine.Sandbox
}

// New returns the runner of a tool whose arguments have the shape params. Its
// error is [backend.SettingErrors].
func New(s Settings, params schema.Shape) (backend.Runner, error) {
	diags := backend.Diagnostics{Params: params}
	t := &tool{dir: s.Dir, env: proc.MinimalEnv(s.Env), maxOutput: s.MaxOutput, sandbox: s.Sandbox}
	for i, text := range s.Argv {
		element, path := placeholder.Parse(text), []string{"argv", strconv.Itoa(i)}
		if i == 0 && len(element.Names()) > 0 {
			diags.Addf(path, "the program's name cannot hold a placeholder; write the program first, and each "+
				"argument as an element of its own")
		} else {
			diags.Template(path, element)
		}
		t.argv = append(t.argv, element)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			diags.Addf([]string{"env", name}, "%q cannot name a variable; write NAME: value", name)
		}
		for _, param := range placeholder.Parse(s.Env[name]).Names() {
			if _, declared := params.Property(param); declared || backend.IsFact(param) {
				diags.Warnf([]string{"env", name},
					"{{%s}} is not filled in `env`; pass it in `argv`, or read the JSON on stdin", param)
			}
		}
	}
	diagnoseScript(t.argv, &diags)
	return diags.Runner(t.run, t.check, t.effect)
}

var scriptFlag = regexp.MustCompile(`^-([a-z]*c|e)$`)

// diagnoseScript warns of text that is filled into the script of sh -c or its like.
func diagnoseScript(line argv, diags *backend.Diagnostics) {
	if len(line) < 3 || !confine.IsInterpreter(line[0].String()) || !scriptFlag.MatchString(line[1].String()) {
		return
	}
	for _, name := range line[2].Names() {
		shape, _ := diags.Params.Property(name)
		if types := shape.Types(); types == nil || slices.ContainsFunc(types, holdsText) {
			diags.Warnf([]string{"argv", "2"}, `{{%s}} is part of a script, so the model can run any code; `+
				`pass it after the script, as in [sh, -c, 'wc "$1"', sh, "{{%[1]s}}"]`, name)
		}
	}
}

func holdsText(jsonType string) bool {
	return jsonType == "string" || jsonType == "array" || jsonType == "object"
}

func (t *tool) check(args schema.Arguments) error {
	_, err := t.argv.fill(args)
	return err
}

// plainWord needs no quotes in a shell.
var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// effect quotes the command line as a shell would need it, so that a reader sees where each word ends.
func (t *tool) effect(args schema.Arguments) string {
	words, _ := t.argv.fill(args) // The arguments have passed check.
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// callEnv tells the program whose call it serves, and of which trace that is a part.
func callEnv(ctx context.Context) []string {
	call := registry.CallFrom(ctx)
	env := []string{
		"MCP_TOOLS_CALL_ID=" + call.ID,
		"MCP_TOOLS_CALLER=" + call.Caller,
		"MCP_TOOLS_APPROVED_BY=" + backend.ApprovedBy(call),
	}
	for field, value := range backend.TraceFields(ctx) {
		env = append(env, strings.ToUpper(field)+"="+value)
	}
	return env
}

func (t *tool) run(ctx context.Context, args schema.Arguments) (registry.Result, error) {
	argv, err := t.argv.fill(args)
	if err != nil {
		return registry.Result{}, err
	}
	stdout, stdoutEnd, stderr := backend.NewOutput(t.maxOutput), &proc.Tail{}, &proc.Tail{}
	err = t.sandbox.Run(ctx, proc.Program{
		Argv:   argv,
		Dir:    t.dir,
		Env:    slices.Concat(t.env, callEnv(ctx)),
		Stdin:  bytes.NewReader(append(slices.Clip(args.JSON), '\n')),
		Stdout: io.MultiWriter(stdout, stdoutEnd),
		Stderr: stderr,
	})
	if err == nil {
		return stdout.NotedResult(), nil
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return registry.Result{}, registry.Errorf("the command exited with status %d: %s%s",
			exit.ExitCode(), lastWords(stderr.String(), stdoutEnd.String()), t.sandbox.Note())
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && t.sandbox != nil {
		// The sandbox may be the cause, which the model can work around only if it is told.
		return registry.Result{}, registry.Errorf("the command was ended by a %s%s", exit, t.sandbox.Note())
	}
	if said := stderr.String(); said != "" {
		err = fmt.Errorf("%w; stderr: %s", err, said)
	}
	return registry.Result{}, fmt.Errorf("run %s: %w%s", argv[0], err, t.sandbox.Note())
}

// lastWords has both streams, since a test runner reports its failures on stdout, and only warnings on stderr.
func lastWords(stderr, stdout string) string {
	if stderr != "" && stdout != "" {
		return stderr + "\n[stdout]\n" + stdout
	}
	return cmp.Or(stderr, stdout, "(no output)")
}
