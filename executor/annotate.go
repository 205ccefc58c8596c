package executor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/registry"
)

// staleAfter is the age from which an outcome says when it ran.
const staleAfter = 5 * time.Minute

// annotate wraps a result about which the model needs to know more. Told nothing
// of an edit, it would try its own arguments again.
func (c *call) annotate(ctx context.Context, ended *calls.Call, result registry.Result) Reply {
	note := notes(ended)
	if note == "" {
		return Reply{Result: result}
	}
	// A program may give a reason with every approval, and what reads its users' results expects no envelope.
	if !ended.Inbox && !ended.Edited() && staleNote(ended) == "" {
		room := c.plan.maxResultBytes - len(result.Text) - len(result.JSON)
		result.Note = cutNote(sentences(result.Note, c.clean(note)), room)
		return Reply{Result: result}
	}
	wrapped := unwrap(result)
	if ended.Edited() {
		note = sentences(staleNote(ended), editNote,
			"The call ran with edited_arguments and is complete: do not repeat it with your own.", reason(ended))
		err := protect(func() (err error) {
			wrapped.EditedArguments, err = c.plan.redactJSON(ended.Decision.EditedArguments)
			return err
		})
		if err != nil {
			message := c.Tool + " ran with edited arguments, but its result is withheld. Tell the user."
			return Reply{Err: blocked(err, message)}
		}
	}
	wrapped.Note = c.clean(note)
	most := c.plan.maxResultBytes - len(result.Note)
	answer := wrapped.fit(most)
	// The note takes room from the first part, so the next one begins earlier.
	if answer.Truncated {
		if whole, isKept := c.wholeOutcome(ctx, result); isKept {
			answer = whole.part(0, most, envelope{EditedArguments: wrapped.EditedArguments, Note: wrapped.Note})
		}
	}
	answer.Media, answer.Note = result.Media, result.Note
	return Reply{Result: answer}
}

const editNote = "The reviewer edited the arguments."

// notes says what sets an outcome apart from that of the call just made. The reviewer's own words come last,
// where a cut takes them first.
func notes(ended *calls.Call) string {
	switch {
	case ended.Edited():
		return sentences(staleNote(ended), editNote, reason(ended))
	case reason(ended) != "" && ended.Decision.Approved && !ended.StartedAt.IsZero():
		return sentences(staleNote(ended), "The reviewer approved this call.", reason(ended))
	}
	return staleNote(ended)
}

func staleNote(ended *calls.Call) string {
	if ended.State != calls.Done || ended.ReadAt.Sub(ended.FinishedAt) <= staleAfter {
		return ""
	}
	return fmt.Sprintf("This is the outcome of an identical call that ran at %s; nothing ran just now.",
		ended.StartedAt.Format(time.RFC3339))
}

func reason(decided *calls.Call) string {
	if decided.Decision == nil || strings.TrimSpace(decided.Decision.Reason) == "" {
		return ""
	}
	return "Reason: " + decided.Decision.Reason
}
