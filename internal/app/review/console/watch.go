package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/review/access"
	"github.com/mcptools/mcp-tools/internal/app/review/visible"
	"github.com/mcptools/mcp-tools/store"
)

var errQuit = errors.New("the reviewer has left")

// A version is a request with the arguments that it has after so many edits.
type version struct {
	id    string
	edits int
}

func versionOf(call *access.Request) version { return version{call.ID, call.Edits} }

type watcher struct {
	*Console
	name  string
	input *input
	// skipped are not asked about, and the reviewer has been told of those in forOthers.
	skipped, forOthers map[version]bool
	// promptWithdrawn says that a prompt was withdrawn, perhaps with an answer half
	// typed. That answer must not be taken for the next request's.
	promptWithdrawn bool
}

// Watch asks about each request that the reviewer can vote on, oldest first, until ctx or
// in ends or the reviewer quits. name, unless empty, selects one manifest's.
func (c *Console) Watch(ctx context.Context, in io.Reader, name string) error {
	w := &watcher{
		Console: c, name: name, input: newInput(in), skipped: map[version]bool{}, forOthers: map[version]bool{},
	}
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
		case err != nil && !errors.Is(err, errOvertaken):
			return err
		}
	}
}

func (w *watcher) say(format string, args ...any) { fmt.Fprintf(w.Out, format, args...) }

// next waits for a request to ask about.
func (w *watcher) next(ctx context.Context) (*access.Request, error) {
	for idle := false; ; idle = true {
		call, err := w.oldestUndecided(ctx)
		if lasting(err) {
			return nil, err
		}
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
		if !w.asksAbout(listed) {
			w.mentionIfForOthers(listed)
			continue
		}
		call, err := w.Source.Get(ctx, listed.ID)
		if err != nil || w.asksAbout(call) {
			return call, err
		}
	}
	return nil, err
}

// asksAbout is true again after an edit, which voids the reviewer's vote.
func (w *watcher) asksAbout(call *access.Request) bool {
	return call.MayDecide && !call.Voted && !w.skipped[versionOf(call)]
}

// mentionIfForOthers says, once, why a request that is waiting is not put to this reviewer.
func (w *watcher) mentionIfForOthers(call *access.Request) {
	if !call.AwaitsPeople() || call.MayDecide || w.forOthers[versionOf(call)] {
		return
	}
	w.forOthers[versionOf(call)] = true
	said := fmt.Sprintf("Not for you to decide: %s (%s) needs %s", call.ID, call.Tool,
		approval.Outstanding(call.Requirements))
	if _, direct := w.Source.(access.Direct); direct {
		said += "; " + access.SignInAdvice
	}
	w.say("\n%s.\n", visible.Text(said))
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
