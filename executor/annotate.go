package executor

import (
	"fmt"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/ledger"
	"github.com/mcptools/mcp-tools/registry"
)

// staleAfter is the age from which an outcome says when it ran.
const staleAfter = 5 * time.Minute

// annotate wraps a result about which the model needs to know more. Told nothing
// of an edit, it would try its own arguments again.
func (c *call) annotate(ended *ledger.Call, result registry.Result) Reply {
	note := notes(ended)
	if note == "" {
		return Reply{Result: result}
	}
	wrapped := unwrap(result)
	if ended.Edited() {
		note = sentences(note, "The call ran with edited_arguments and is complete: do not repeat it with your own.")
		err := protect(func() (err error) {
			wrapped.EditedArguments, err = c.plan.redactJSON(ended.Decision.EditedArguments)
			return err
		})
		if err != nil {
			return Reply{Err: blocked(err, c.Tool+" ran with edited arguments, but its result is withheld. Tell the user.")}
		}
	}
	wrapped.Note = c.clean(note)
	answer := wrapped.fit(c.e.opts.MaxResultBytes)
	answer.Media = result.Media
	return Reply{Result: answer}
}

// notes says what sets an outcome apart from that of the call just made.
func notes(ended *ledger.Call) string {
	var edited, stale string
	if ended.Edited() {
		edited = sentences("The reviewer edited the arguments.", reason(ended))
	}
	if ended.State == ledger.Done && ended.ReadAt.Sub(ended.FinishedAt) > staleAfter {
		stale = fmt.Sprintf("This is the outcome of an identical call that ran at %s; nothing ran just now.", ended.StartedAt.Format(time.RFC3339))
	}
	return sentences(edited, stale)
}

func reason(decided *ledger.Call) string {
	if decided.Decision == nil || strings.TrimSpace(decided.Decision.Reason) == "" {
		return ""
	}
	return "Reason: " + decided.Decision.Reason
}
