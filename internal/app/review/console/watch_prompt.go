package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/review/access"
	"github.com/mcptools/mcp-tools/internal/app/review/offer"
	"github.com/mcptools/mcp-tools/internal/app/review/visible"
	"github.com/mcptools/mcp-tools/store"
)

// errOvertaken ends the prompts for a request that is no longer as it was shown.
var errOvertaken = errors.New("the request was settled or edited elsewhere")

// review prompts until the request is decided or skipped.
func (w *watcher) review(ctx context.Context, call *access.Request) error {
	if err := w.present(ctx, call); err != nil {
		return err
	}
	offers := offer.For(call)
	var draft []byte
	for {
		answer, err := w.ask(ctx, call, choices(draft, offers))
		if err != nil {
			return err
		}
		switch strings.ToLower(answer) {
		case "a", "approve", "y", "yes":
			err = w.approve(ctx, call, draft)
		case "g", "grant":
			// What a draft would need from reviewers is not known until it is sent.
			if draft != nil || len(offers) == 0 {
				continue
			}
			err = w.grant(ctx, call, offers)
		case "d", "deny", "n", "no":
			err = w.deny(ctx, call)
		case "e", "edit":
			draft = w.edit(ctx, call, draft)
			continue
		case "u", "undo":
			draft = nil
			fallthrough
		case "v", "view":
			if err := w.page(ctx, w.describe(call)); err != nil {
				return err
			}
			continue
		case "s", "skip":
			w.skipped[versionOf(call)] = true
			return nil
		case "q", "quit":
			return errQuit
		default:
			continue
		}
		if !w.mayRetry(err) {
			return err
		}
	}
}

// present shows a request. It first waits for Enter if a half-typed answer could decide it, or if a
// pager is to take the keyboard.
func (w *watcher) present(ctx context.Context, call *access.Request) error {
	text := "\n" + w.describe(call)
	if w.input.terminal == nil {
		return w.print(text)
	}
	long := w.overflows(text)
	if w.promptWithdrawn || long {
		prompt := fmt.Sprintf("\nA request is waiting: %s. Press Enter to see it. ", headline(call.Request))
		if _, err := w.ask(ctx, call, prompt); err != nil {
			return err
		}
	}
	w.promptWithdrawn = false
	if err := w.page(ctx, text); err != nil || !long {
		return err
	}
	w.say("\nThat was request %s: %s. Type v to view it again.\n", visible.Text(call.ID), headline(call.Request))
	return nil
}

func choices(draft []byte, offers []offer.Offer) string {
	switch {
	case draft != nil:
		return "[a]pprove the edit, [e]dit again, [u]ndo it, [d]eny, [s]kip or [q]uit? "
	case len(offers) > 0:
		return "[a]pprove, [g]rant its like, [e]dit, [d]eny, [s]kip or [q]uit? "
	}
	return "[a]pprove, [e]dit, [d]eny, [s]kip or [q]uit? "
}

// mayRetry tells the reviewer of a decision that the store did not take, and
// reports whether there was one.
func (w *watcher) mayRetry(err error) bool {
	if err == nil || errors.Is(err, errOvertaken) || errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
		return false
	}
	if lasting(err) {
		return false
	}
	w.say("Not decided: %v\n", err)
	return true
}

// decide votes on the request as it was shown, and returns errOvertaken for a lost race.
func (w *watcher) decide(ctx context.Context, call *access.Request, d approval.Decision) error {
	d.SeenEdits, d.SeenRevision = &call.Edits, &call.Revision
	err := w.vote(ctx, call.ID, d)
	if errors.Is(err, store.ErrEditedSince) {
		return w.editedSince(call)
	}
	if late, ok := errors.AsType[*store.StateError](err); ok {
		return w.tooLate(late.Call)
	}
	return err
}

func (w *watcher) approve(ctx context.Context, call *access.Request, draft []byte) error {
	if draft != nil {
		if err := CheckEdit(draft); err != nil {
			return err
		}
	}
	return w.decide(ctx, call, approval.Decision{Approved: true, EditedArguments: draft})
}

func (w *watcher) deny(ctx context.Context, call *access.Request) error {
	reason, err := w.ask(ctx, call, "Reason, for the model (optional): ")
	if err != nil {
		return err
	}
	return w.decide(ctx, call, approval.Decision{Reason: reason})
}

// ask returns the answer to prompt, or errOvertaken once call is settled or edited.
func (w *watcher) ask(ctx context.Context, call *access.Request, prompt string) (string, error) {
	w.say("%s", prompt)
	for {
		answer, typed, err := w.input.line(ctx, pollInterval)
		if typed || err != nil {
			return answer, err
		}
		now, err := w.Source.Get(ctx, call.ID)
		if lasting(err) {
			w.say("\n")
			return "", err
		}
		if !w.polled(ctx, err) || now.State == store.Pending && now.Edits == call.Edits {
			continue
		}
		w.say("\n")
		w.promptWithdrawn = true
		if now.State == store.Pending {
			return "", w.editedSince(call)
		}
		return "", w.tooLate(now.Call)
	}
}

func (w *watcher) editedSince(call *access.Request) error {
	w.say("Not decided: another reviewer has edited request %s since it was shown.\n", visible.Text(call.ID))
	return errOvertaken
}

// tooLate says how a request stopped being pending, and returns errOvertaken.
func (w *watcher) tooLate(call *store.Call) error {
	reason := (&store.StateError{Call: call}).Error()
	if d := call.Decision; d != nil && d.Approved && call.State != store.Revoked {
		reason = fmt.Sprintf("request %s is already approved%s%s", call.ID, by(d.DecidedBy), underGrant(d.Grant))
	}
	w.say("Too late: %s.\n", visible.Text(reason))
	return errOvertaken
}
