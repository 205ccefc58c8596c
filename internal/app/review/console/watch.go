package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/review/access"
	"github.com/mcptools/mcp-tools/internal/app/review/visible"
	"github.com/mcptools/mcp-tools/store"
)

var (
	errQuit = errors.New("the reviewer has left")
	// errNoLongerPending ends the prompts for a request that is no longer pending.
	errNoLongerPending = errors.New("the request was settled elsewhere")
)

type watcher struct {
	*Console
	name    string
	input   *input
	skipped map[string]bool
	// promptWithdrawn says that a prompt was withdrawn, perhaps with an answer half
	// typed. That answer must not be taken for the next request's.
	promptWithdrawn bool
}

// Watch asks about each pending request of the inbox, oldest first, until ctx or
// in ends or the reviewer quits. name, unless empty, selects one manifest's.
func (c *Console) Watch(ctx context.Context, in io.Reader, name string) error {
	w := &watcher{Console: c, name: name, input: newInput(in), skipped: map[string]bool{}}
	for {
		call, err := w.next(ctx)
		if err == nil {
			err = w.review(ctx, call)
		}
		switch {
		case errors.Is(err, errQuit):
			return nil
		case errors.Is(err, io.EOF), ctx.Err() != nil:
			return c.print("\n")
		case err != nil && !errors.Is(err, errNoLongerPending):
			return err
		}
	}
}

func (w *watcher) say(format string, args ...any) { fmt.Fprintf(w.Out, format, args...) }

// next waits for a request to ask about.
func (w *watcher) next(ctx context.Context) (*access.Request, error) {
	for idle := false; ; idle = true {
		call, err := w.oldestUndecided(ctx)
		if w.polled(ctx, err) && call != nil {
			return call, nil
		}
		if !idle {
			w.say("\nWaiting for requests. Ctrl-C stops.\n")
		}
		if err := w.idle(ctx); err != nil {
			return nil, err
		}
	}
}

// oldestUndecided returns nil if there is no request to ask about.
func (w *watcher) oldestUndecided(ctx context.Context) (*access.Request, error) {
	calls, err := access.Collect(w.Source.Requests(ctx, store.Filter{Name: w.name, Brief: true}))
	for _, listed := range slices.Backward(calls) {
		if !listed.MayDecide || w.skipped[listed.ID] {
			continue
		}
		call, err := w.Source.Get(ctx, listed.ID)
		if err != nil || call.MayDecide {
			return call, err
		}
	}
	return nil, err
}

// idle waits one interval. What a person types while nothing is asked answers
// nothing; a pipe's lines are kept for the prompts to come.
func (w *watcher) idle(ctx context.Context) error {
	if w.input.terminal == nil {
		return w.input.pause(ctx, pollInterval)
	}
	_, typed, err := w.input.line(ctx, pollInterval)
	w.promptWithdrawn = w.promptWithdrawn && !typed
	return err
}

// review prompts until the request is decided or skipped.
func (w *watcher) review(ctx context.Context, call *access.Request) error {
	if w.promptWithdrawn && w.input.terminal != nil {
		if _, err := w.ask(ctx, call, "\nAnother request is waiting. Press Enter to see it. "); err != nil {
			return err
		}
	}
	w.promptWithdrawn = false
	w.say("\n%s", describe(call))
	var draft []byte
	for {
		prompt := "[a]pprove, [e]dit, [d]eny, [s]kip or [q]uit? "
		if draft != nil {
			prompt = "[a]pprove the edit, [e]dit again, [u]ndo it, [d]eny, [s]kip or [q]uit? "
		}
		answer, err := w.ask(ctx, call, prompt)
		if err != nil {
			return err
		}
		switch strings.ToLower(answer) {
		case "a", "approve", "y", "yes":
			err = w.approve(ctx, call, draft)
		case "d", "deny", "n", "no":
			err = w.deny(ctx, call)
		case "e", "edit":
			draft = w.edit(ctx, call, draft)
			continue
		case "u", "undo":
			draft = nil
			w.say("%s", describe(call))
			continue
		case "s", "skip":
			w.skipped[call.ID] = true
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

// mayRetry tells the reviewer of a decision that the store did not take, and
// reports whether there was one.
func (w *watcher) mayRetry(err error) bool {
	if err == nil || errors.Is(err, errNoLongerPending) || errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
		return false
	}
	w.say("Not decided: %v\n", err)
	return true
}

// decide is [Console.Decide], with errNoLongerPending for a lost race.
func (w *watcher) decide(ctx context.Context, call *access.Request, d approval.Decision) error {
	err := w.Decide(ctx, call.ID, d)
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

// ask returns the answer to prompt, or errNoLongerPending once call is no longer pending.
func (w *watcher) ask(ctx context.Context, call *access.Request, prompt string) (string, error) {
	w.say("%s", prompt)
	for {
		answer, typed, err := w.input.line(ctx, pollInterval)
		if typed || err != nil {
			return answer, err
		}
		now, err := w.Source.Get(ctx, call.ID)
		if w.polled(ctx, err) && now.State != store.Pending {
			w.say("\n")
			w.promptWithdrawn = true
			return "", w.tooLate(now.Call)
		}
	}
}

// tooLate says how a request stopped being pending, and returns errNoLongerPending.
func (w *watcher) tooLate(call *store.Call) error {
	reason := (&store.StateError{Call: call}).Error()
	if d := call.Decision; d != nil && d.Approved && call.State != store.Revoked {
		reason = fmt.Sprintf("request %s is already approved%s", call.ID, by(d.DecidedBy))
	}
	w.say("Too late: %s.\n", visible.Text(reason))
	return errNoLongerPending
}
