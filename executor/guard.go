package executor

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

const tooSlowToCheck = "The arguments could not be checked in the time allowed, so this request started nothing. " +
	"Send less, or shorter text."

// prepare repairs and validates the turn's arguments.
func (c *call) prepare(ctx context.Context) *Error {
	step, cancel := c.stepContext(ctx)
	defer cancel()
	c.CheckBy, _ = step.Deadline()
	prepared, err := c.plan.Input.PrepareContext(step, c.unprepared)
	switch {
	case err != nil && ctx.Err() != nil:
		return c.cancelled()
	case errors.Is(err, context.DeadlineExceeded):
		return &Error{Kind: ToolArgsInvalid, Message: tooSlowToCheck}
	case err != nil:
		return &Error{Kind: ToolArgsInvalid, Message: err.Error()}
	}
	c.Arguments = prepared
	if c.plan.Check == nil {
		return nil
	}
	err = protect(func() error { return c.plan.Check(prepared) })
	_, panicked := errors.AsType[*panicError](err)
	switch {
	case panicked:
		return c.failure(InternalError, "did not run: its arguments could not be checked", err)
	case err != nil:
		return &Error{Kind: ToolArgsInvalid, Message: err.Error()}
	}
	return nil
}

// guard shows the prepared arguments to each of the tool's guards.
func (c *call) guard(ctx context.Context) *Error {
	for _, g := range c.plan.guards {
		if g.Arguments == nil {
			continue
		}
		err := protect(func() error { return g.Arguments(ctx, c.Call) })
		if errors.Is(err, context.DeadlineExceeded) && !time.Now().Before(c.CheckBy) {
			return &Error{Kind: ToolArgsInvalid, Message: tooSlowToCheck}
		}
		if err != nil {
			return blocked(err, "A guard could not clear this call, so it did not run. Tell the user.")
		}
	}
	return nil
}

// blocked turns a guard's error into the model's. Only [Block] chooses the words.
func blocked(err error, otherwise string) *Error {
	block, ok := errors.AsType[*Error](err)
	if ok && block.Kind == GuardrailBlocked && block.Message != "" {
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
