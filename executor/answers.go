package executor

import (
	"fmt"
	"strings"

	"github.com/mcptools/mcp-tools/internal/calls"
)

// outcome is the stored form of a landed flight.
func (c *call) outcome(f *flight, running *calls.Call) calls.Outcome {
	if f.err == nil {
		return calls.Outcome{Kind: calls.OK, Result: f.result}
	}
	o := c.refusal(f.err)
	if running.Reviewed() && f.err.Kind != GuardrailBlocked {
		o.Message = sentences(o.Message, "The call was approved and started, so its effect may have happened: check before you try again.")
	}
	return o
}

// refusal is the stored form of an error. Secrets are out of it before it is stored.
func (c *call) refusal(err *Error) calls.Outcome {
	return calls.Outcome{Kind: string(err.Kind), Message: c.clean(err.Message), Cause: c.reportCause(c.ID, err)}
}

// present words the end of a stored call for the model.
func (c *call) present(ended *calls.Call) Reply {
	o := ended.Outcome
	switch {
	case o != nil && o.Kind == calls.OK:
		return c.annotate(ended, o.Result)
	case o != nil:
		return Reply{Err: &Error{Kind: Kind(o.Kind), Message: sentences(o.Message, notes(ended))}}
	case !ended.StartedAt.IsZero():
		err := c.unknownError()
		if ended.Reviewed() && ended.Live() {
			err.Message = sentences(err.Message, fmt.Sprintf("This call is refused until a reviewer clears request %s.", ended.ID))
		}
		err.Message = sentences(err.Message, notes(ended))
		return Reply{Err: err}
	case ended.State == calls.Expired:
		return Reply{Err: newError(ApprovalDenied, "Request %s expired, so %s did not run. Tell the user.", ended.ID, c.Tool)}
	case ended.State == calls.Revoked:
		return Reply{Err: newError(ApprovalDenied, "A reviewer revoked request %s, so %s did not run. Tell the user.", ended.ID, c.Tool)}
	}
	return Reply{Err: &Error{Kind: ApprovalDenied, Message: sentences(
		fmt.Sprintf("The reviewer denied this call, so %s did not run.", c.Tool), reason(ended), "Do not repeat it unchanged; tell the user.")}}
}

func (c *call) unknownError() *Error {
	return newError(OutcomeUnknown, "%s started (call %s), but its end was never recorded, so its effect may have happened. "+
		"Do not try again; tell the user to check.", c.Tool, c.ID)
}

func (c *call) callAgain(open *calls.Call) *Error {
	err := newError(ApprovalPending, "Request %s is waiting for approval, and %s has not run.", open.ID, c.Tool)
	switch open.State {
	case calls.Approved:
		err = newError(ApprovalPending, "Request %s is approved, but %s has not started yet.", open.ID, c.Tool)
	case calls.Running:
		err = newError(ToolRunning, "%s is still running.", c.Tool)
	}
	err.Message += " Call it again with the same arguments to keep waiting; it will not run twice."
	err.Resume, err.GivenUp = open.ID, c.outOfTime()
	return err
}

// undecidedError has no token, since the stored call may be another invocation's.
func (c *call) undecidedError(identical *calls.Call) *Error {
	kind := ToolRunning
	if identical.StartedAt.IsZero() {
		kind = ApprovalPending
	}
	return newError(kind, "An identical call of %s is in progress, and this request started nothing. "+
		"Call it again with the same arguments to keep waiting.", c.Tool)
}

// takenOverError tells an invocation that fell silent that its call is now another's.
func (c *call) takenOverError(taken *calls.Call) *Error {
	if taken.StartedAt.IsZero() {
		return newError(ApprovalDenied, "An identical call of %s has taken over request %s, so nothing ran for this one. "+
			"Call again only if it is to happen twice.", c.Tool, taken.ID)
	}
	return newError(OutcomeUnknown, "An identical call of %s has taken over request %s, which started once, and gets "+
		"its outcome. Check what happened, and call again only if it is to happen twice.", c.Tool, taken.ID)
}

func (c *call) damagedError() *Error {
	what := fmt.Sprintf("cannot be called with these arguments: the store's record of request %s is damaged, "+
		"so whether it ran is not known. Tell the user; a reviewer can revoke the request", c.open.ID)
	return c.failure(InternalError, what, calls.ErrDamaged)
}

// sentences joins the parts that are not empty, with a full stop where one lacks its own.
func sentences(parts ...string) string {
	text := ""
	for _, part := range parts {
		switch part = strings.TrimSpace(part); {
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
