package executor

import (
	"context"
	"fmt"
	"strings"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/redact"
)

// storedOutcome is the stored form of a finished execution's reply.
func (x *execution) storedOutcome(running *calls.Call) calls.Outcome {
	err := x.reply.Err
	if err == nil {
		return calls.Outcome{Kind: calls.OK, Result: x.reply.Result, LogResult: x.call.catalog.Log.Results}
	}
	o := x.call.storedError(err)
	if running.Reviewed() && err.Kind != GuardrailBlocked {
		o.Message = sentences(o.Message,
			"The call was approved and started, so its effect may have happened: check before you try again.")
	}
	return o
}

// storedError is the stored form of an error. Secrets are out of it before it is stored.
func (c *call) storedError(err *Error) calls.Outcome {
	return calls.Outcome{Kind: string(err.Kind), Message: c.clean(err.Message), Cause: c.reportCause(err)}
}

// present words the end of a stored call for the model.
func (c *call) present(ctx context.Context, ended *calls.Call) Reply {
	o := ended.Outcome
	switch {
	case o != nil && o.Kind == calls.OK:
		return c.annotate(ctx, ended, o.Result)
	case o != nil:
		return Reply{Err: &Error{Kind: Kind(o.Kind), Message: sentences(o.Message, notes(ended))}}
	case !ended.StartedAt.IsZero():
		err := c.unknownOutcomeError()
		if ended.Reviewed() && ended.Live() {
			blocks := fmt.Sprintf("This call is refused until a reviewer clears request %s.", ended.ID)
			err.Message = sentences(err.Message, blocks)
		}
		err.Message = sentences(err.Message, notes(ended))
		return Reply{Err: err}
	}
	var message string
	switch ended.State {
	case calls.Expired:
		message = fmt.Sprintf("Request %s expired, so %s did not run. Tell the user.", ended.ID, c.Tool)
	case calls.Revoked:
		message = fmt.Sprintf("A reviewer revoked request %s, so %s did not run. Tell the user.", ended.ID, c.Tool)
	default:
		message = sentences(fmt.Sprintf("The reviewer denied this call, so %s did not run.", c.Tool),
			reason(ended), "Do not repeat it unchanged; tell the user.")
	}
	return Reply{Err: &Error{Kind: ApprovalDenied, Message: message}}
}

func (c *call) unknownToolError() *Error {
	return newError(UnknownTool, "unknown tool %q", redact.Head(c.Tool, 64))
}

func (c *call) cancelled() *Error { return c.failure(Cancelled, "was cancelled by its caller", nil) }

func toolChangedError(request *calls.Call) *Error {
	return newError(ApprovalDenied, "%s, or the way it is approved, has changed since request %s was made, "+
		"so nothing ran. Check the tool's definition, and call it again if the call is still right.",
		request.Tool, request.ID)
}

func (c *call) unknownOutcomeError() *Error {
	return newError(OutcomeUnknown, "%s started (call %s), but its end was never recorded, "+
		"so its effect may have happened. Do not try again; tell the user to check.", c.Tool, c.ID)
}

// callAgain is the answer for a stored call that is open, or is void and awaits its replacement.
func (c *call) callAgain(open *calls.Call) *Error {
	err := newError(ApprovalPending, "Request %s is waiting for approval, and %s has not run.", open.ID, c.Tool)
	switch open.State {
	case calls.Approved:
		err = newError(ApprovalPending, "Request %s is approved, but %s has not started yet.", open.ID, c.Tool)
	case calls.Denied:
		err = newError(ApprovalPending, "What %s would do has changed, so request %s is being asked again.",
			c.Tool, open.ID)
	case calls.Running:
		err = newError(ToolRunning, "%s is still running.", c.Tool)
	}
	how := "Call it again with the same arguments"
	if c.catalog.offers(WaitForCall) {
		how = fmt.Sprintf("Call %s with id %s", WaitForCall, open.ID)
	}
	err.Message += " " + how + " to keep waiting; it will not run twice."
	err.Resume, err.GivenUp = open.ID, c.outOfTime()
	return err
}

// undecidedError has no token, since the stored call may be another invocation's.
func (c *call) undecidedError(identical *calls.Call) *Error {
	kind := ToolRunning
	if identical.StartedAt.IsZero() {
		kind = ApprovalPending
	}
	err := newError(kind, "An identical call of %s is in progress, and this request started nothing. "+
		"Call it again with the same arguments to keep waiting.", c.Tool)
	err.GivenUp = c.outOfTime()
	return err
}

// takenOverError tells an invocation that fell silent that its call is now another's.
func (c *call) takenOverError(taken *calls.Call) *Error {
	if taken.StartedAt.IsZero() {
		return newError(ApprovalDenied, "An identical call of %s has taken over request %s, "+
			"so nothing ran for this one. Call again only if it is to happen twice.", c.Tool, taken.ID)
	}
	return newError(OutcomeUnknown, "An identical call of %s has taken over request %s, which started once, "+
		"and gets its outcome. Check what happened, and call again only if it is to happen twice.",
		c.Tool, taken.ID)
}

func (c *call) damagedError(damaged *calls.Call) *Error {
	what := fmt.Sprintf("cannot be called with these arguments: the store's record of request %s is damaged, "+
		"so whether it ran is not known. Tell the user; a reviewer can revoke the request", damaged.ID)
	return c.failure(InternalError, what, calls.ErrDamaged)
}

// sentences joins the parts that are not empty, with a full stop where one lacks its own.
func sentences(parts ...string) string {
	text := ""
	for _, part := range parts {
		part = strings.TrimSpace(part)
		switch {
		case part == "":
		case text == "":
			text = part
		case strings.ContainsAny(text[len(text)-1:], ".!?"):
			text += " " + part
		default:
			text += ". " + part
		}
	}
	return text
}
