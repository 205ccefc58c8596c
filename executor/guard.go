package executor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/mcptools/mcp-tools/registry"
)

// admit repairs, validates and guards arguments, and puts them in target.
func (c *call) admit(ctx context.Context, target *registry.Call, arguments json.RawMessage) *Error {
	var err error
	if target.Arguments, err = c.plan.Input.Prepare(arguments); err != nil {
		return &Error{Kind: ToolArgsInvalid, Message: err.Error()}
	}
	if check := c.plan.Check; check != nil {
		err := protect(func() error { return check(target.Arguments) })
		if _, panicked := errors.AsType[*panicError](err); panicked {
			return c.failure(InternalError, "did not run: its arguments could not be checked", err)
		} else if err != nil {
			return &Error{Kind: ToolArgsInvalid, Message: err.Error()}
		}
	}
	for _, g := range c.plan.guards {
		if g.Arguments == nil {
			continue
		}
		if err := protect(func() error { return g.Arguments(ctx, *target) }); err != nil {
			return blocked(err, "A guard could not clear this call, so it did not run. Tell the user.")
		}
	}
	return nil
}

func (c *call) needsApproval() bool {
	needed := c.plan.Confirm != nil
	if needed {
		if err := protect(func() error { needed = c.plan.Confirm(c.Call); return nil }); err != nil {
			c.e.opts.Logger.Error("a confirm rule failed, so the call needs approval", "tool", c.Tool, "error", c.clean(err.Error()))
		}
	}
	return needed
}

// release takes a tool's result through the result guards, redacts it, and cuts it to size.
func (c *call) release(ctx context.Context, ran registry.Call, result registry.Result) (registry.Result, *Error) {
	result, err := normalise(result)
	if err != nil {
		return registry.Result{}, c.failure(ToolFailed, "failed", err)
	}
	err = protect(func() (err error) {
		for _, g := range c.plan.guards {
			if g.Result == nil {
				continue
			}
			if result, err = g.Result(ctx, ran, result); err != nil {
				return err
			}
			if result, err = normalise(result); err != nil {
				return err
			}
		}
		result, err = c.plan.redactResult(result)
		return err
	})
	if err != nil {
		refusal := blocked(err, "A guard could not clear it.")
		refusal.Message = c.Tool + " ran, but its result is withheld. " + refusal.Message
		return registry.Result{}, refusal
	}
	return cutResult(result, c.e.opts.MaxResultBytes), nil
}

// normalise makes a result valid UTF-8, and its JSON compact. A JSON string becomes text.
func normalise(r registry.Result) (registry.Result, error) {
	if r.JSON == nil {
		r.Text = strings.ToValidUTF8(r.Text, "\uFFFD")
		return r, nil
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, bytes.ToValidUTF8(r.JSON, []byte("\uFFFD"))); err != nil {
		return r, fmt.Errorf("the result is not JSON: %w", err)
	}
	r.Text, r.JSON = "", compact.Bytes()
	if quoted := r.JSON; quoted[0] == '"' {
		r.JSON = nil
		err := json.Unmarshal(quoted, &r.Text)
		return r, err
	}
	return r, nil
}

// blocked turns a guard's error into the model's. Only [Block] chooses the words.
func blocked(err error, otherwise string) *Error {
	if block, ok := errors.AsType[*Error](err); ok && block.Kind == GuardrailBlocked && block.Message != "" {
		return &Error{Kind: GuardrailBlocked, Message: block.Message}
	}
	return &Error{Kind: GuardrailBlocked, Message: otherwise, cause: fmt.Errorf("guard: %w", err)}
}

type panicError struct {
	value any
	stack []byte
}

func (e *panicError) Error() string { return fmt.Sprintf("panic: %v\n%s", e.value, e.stack) }

// protect runs code that the executor did not write, and turns a panic into an error.
func protect(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &panicError{value, debug.Stack()}
		}
	}()
	return f()
}
