package executor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/mcptools/mcp-tools/registry"
)

const tooSlowToCheck = "The arguments could not be checked in the time allowed, so this request started nothing. " +
	"Send less, or shorter text."

// admit repairs, validates and guards arguments, and puts them in target.
func (c *call) admit(ctx context.Context, target *registry.Call, arguments json.RawMessage) *Error {
	step, cancel := c.stepContext(ctx)
	prepared, err := c.plan.Input.PrepareContext(step, arguments)
	target.CheckBy, _ = step.Deadline()
	cancel()
	switch {
	case err != nil && ctx.Err() != nil:
		return c.cancelled()
	case errors.Is(err, context.DeadlineExceeded):
		return &Error{Kind: ToolArgsInvalid, Message: tooSlowToCheck}
	case err != nil:
		return &Error{Kind: ToolArgsInvalid, Message: err.Error()}
	}
	target.Arguments = prepared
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
		err := protect(func() error { return g.Arguments(ctx, *target) })
		if errors.Is(err, context.DeadlineExceeded) && !time.Now().Before(target.CheckBy) {
			return &Error{Kind: ToolArgsInvalid, Message: tooSlowToCheck}
		}
		if err != nil {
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
