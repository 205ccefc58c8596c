package policy

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/env"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"

	"github.com/mcptools/mcp-tools/internal/suggest"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// environment is built on first use, so a manifest without conditions starts sooner.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	standard := env.NewLibrarySubset().AddExcludedMacros(operators.Has)
	options := presence()
	for name, declaration := range arithmetic() {
		standard.AddExcludedFunctions(&env.Function{Name: name})
		options = append(options, declaration)
	}
	return cel.NewCustomEnv(append(options,
		cel.StdLib(cel.StdLibSubset(standard)),
		ext.Strings(),
		under(),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
		cel.Variable("args", cel.MapType(cel.StringType, cel.DynType)),
		cel.Variable("tool", cel.StringType),
		cel.Variable("caller", cel.StringType),
		cel.Variable("read_only", cel.BoolType),
	)...)
})

// An expression is compiled CEL of any type. It is safe for concurrent use.
type expression struct {
	program cel.Program
	uses    *uses
}

// compile also returns the checked syntax. Its error is one line that says what to type.
func compile(source string) (*expression, *cel.Ast, error) {
	e, err := environment()
	if err != nil {
		return nil, nil, err
	}
	tree, issues := e.Compile(source)
	if issues.Err() != nil {
		return nil, nil, errors.New(explain(e, source, issues.Errors()[0].Message))
	}
	used := usesOf(tree.NativeRep().Expr())
	for _, folder := range used.folders {
		if _, err := cleanPath(folder); err != nil {
			return nil, nil, fmt.Errorf("under(%q) can never be evaluated: the folder %w", folder, err)
		}
	}
	program, err := e.Program(tree, append(bounded(e), exactLiterals(tree))...)
	if err != nil {
		return nil, nil, err
	}
	return &expression{program: program, uses: used}, tree, nil
}

var (
	undeclared = regexp.MustCompile(`^undeclared reference to '([^']+)'`)
	// habits are what people bring from Python and SQL.
	habits = []struct {
		sign   *regexp.Regexp
		advice string
	}{
		{regexp.MustCompile(`[“”‘’]`), `use straight quotes (" or ')`},
		{regexp.MustCompile(`(?i)\b(and|or|not)\s`), "write &&, || and ! for and, or and not"},
		{regexp.MustCompile(`[^=!<>]=[^=]`), "compare with =="},
		{regexp.MustCompile(`\{\{|\$\{`), "write an argument as args.NAME"},
	}
	otherSpellings = map[string]string{
		"True": "true", "False": "false", "None": "null", "nil": "null", "len": "size",
		"arguments": "args", "params": "args", "input": "args",
	}
)

func explain(e *cel.Env, source, message string) string {
	m := undeclared.FindStringSubmatch(message)
	if m == nil {
		message, _, _ = strings.Cut(message, " expecting {")
		for _, habit := range habits {
			if habit.sign.MatchString(source) {
				return message + "; " + habit.advice
			}
		}
		return message
	}
	name, known := m[1], []string{"args", "tool", "caller", "read_only"}
	advice := fmt.Sprintf("a condition sees args, tool, caller and read_only, so an argument is args.%s", name)
	if strings.Contains(source, name+"(") {
		known, advice = nil, "CEL has no such function"
		for function := range e.Functions() {
			known = append(known, function)
		}
	}
	meant, ok := otherSpellings[name]
	if !ok {
		meant = suggest.Nearest(name, known)
	}
	if meant != "" && meant != name {
		advice = fmt.Sprintf("did you mean %q?", meant)
	}
	return fmt.Sprintf("unknown name %q; %s", name, advice)
}

// eval evaluates the expression for a call to a tool whose arguments have the given shape.
func (x *expression) eval(call registry.Call, shape schema.Shape) (ref.Val, error) {
	deadline := time.Now().Add(timeLimit)
	if !call.CheckBy.IsZero() && call.CheckBy.Before(deadline) {
		deadline = call.CheckBy
	}
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	root := &adapter{ctx: ctx, shape: &shape}
	// This is a function so that it runs inside the program, which recovers from abort.
	args := func() ref.Val { return root.NativeToValue(call.Arguments.Values) }
	value, _, err := x.program.ContextEval(ctx, map[string]any{
		"args": args, "caller": call.Caller, "tool": call.Tool, "read_only": call.ReadOnly,
	})
	return value, err
}

// fixedValue returns the value that the expression has for every call of the tool, or nil if there is none.
func (x *expression) fixedValue(tool Tool) ref.Val {
	ctx, cancel := context.WithTimeout(context.Background(), timeLimit)
	defer cancel()
	// CEL carries an unknown through every operation whose result it could change.
	unknown := types.NewUnknown(0, nil)
	value, _, err := x.program.ContextEval(ctx, map[string]any{
		"args": unknown, "caller": unknown, "tool": tool.Name, "read_only": tool.ReadOnly,
	})
	if err != nil || types.IsUnknown(value) {
		return nil
	}
	return value
}
