package executor

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/mcptools/mcp-tools/internal/jsoncut"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/registry"
)

// maxMediaBytes is the most that the images, sounds and files of one result may hold.
const maxMediaBytes = 32 << 20

// cutResult makes a redacted result fit in its tool's limit, apart from its media.
func (c *call) cutResult(ctx context.Context, r registry.Result) registry.Result {
	most := c.plan.maxResultBytes
	media, omission := cutMedia(r.Media)
	note := cutNote(sentences(omission, r.Note), most/4)
	answer := c.firstPart(ctx, r, most-len(note))
	answer.Media, answer.Note = media, note
	return answer
}

// firstPart leaves an answer alone if it is whole and fits. Any other names the way to its rest, if that is kept.
func (c *call) firstPart(ctx context.Context, r registry.Result, most int) registry.Result {
	if !r.Truncated && len(r.Text)+len(r.JSON) <= most {
		return r
	}
	whole, isKept := c.keep(ctx, r)
	if !isKept {
		return cutAnswer(r, most)
	}
	c.catalog.redactedResults.Add(c.ID, struct{}{})
	return whole.part(0, most, envelope{})
}

// cutAnswer cuts an answer for good, and says so: text in its last line, and JSON in an envelope.
func cutAnswer(r registry.Result, most int) registry.Result {
	if r.JSON == nil {
		return registry.Result{Text: cutText(r.Text, most, !r.Truncated), Truncated: true}
	}
	wrapped := envelope{Result: r.JSON, Truncated: r.Truncated, unfinished: r.Truncated}
	if r.Truncated && r.JSON[0] == '[' {
		wrapped.Cuts = []jsoncut.Cut{{Unit: "items", Shown: jsoncut.Len(r.JSON)}}
	}
	return wrapped.fit(most)
}

// cutMedia returns the attachments that fit, and a sentence if some do not.
func cutMedia(media []registry.Media) (kept []registry.Media, omission string) {
	room := maxMediaBytes
	for _, m := range media {
		if len(m.Data) <= room {
			room -= len(m.Data)
			kept = append(kept, m)
		}
	}
	if len(kept) < len(media) {
		omission = fmt.Sprintf("The limit of %d MiB left out %d of the %d attachments.",
			maxMediaBytes>>20, len(media)-len(kept), len(media))
	}
	return kept, omission
}

func cutNote(note string, most int) string {
	const mark = "… [truncated]"
	switch {
	case len(note) <= most:
		return note
	case most <= len(mark):
		return ""
	}
	return jsoncut.Prefix(note, most-len(mark)) + mark
}

// cutMessage makes an error's message fit in most bytes as JSON, with its kind. The middle goes, because the
// executor's own warnings are at the end.
func cutMessage(message string, most int) string {
	const (
		mark       = "\n[truncated]\n"
		errorFrame = 64
		endSize    = 400
	)
	if len(message) <= most && len(plainjson.Quote(message))+errorFrame <= most {
		return message
	}
	end := mark + message[len(jsoncut.Prefix(message, len(message)-endSize)):]
	return jsoncut.QuotedPrefix(message, most-errorFrame-len(plainjson.Quote(end))) + end
}

// cutText returns the beginning of text and a notice of the cut, in at most most bytes. whole says that text is
// all there was, so that its length is worth telling.
func cutText(text string, most int, whole bool) string {
	total := ""
	if whole {
		total = fmt.Sprintf(" of %d", len(text))
	}
	notice := func(shown int) string {
		return fmt.Sprintf("\n[truncated: the first %d bytes%s; ask for less]", shown, total)
	}
	room := most - len(notice(most))
	if room < 0 {
		return jsoncut.Prefix("[truncated]", most)
	}
	kept := jsoncut.Prefix(text, room)
	return kept + notice(len(kept))
}

// An envelope holds a result together with what the model must know about it.
type envelope struct {
	Result          json.RawMessage `json:"result"`
	EditedArguments json.RawMessage `json:"edited_arguments,omitempty"`
	Truncated       bool            `json:"truncated,omitempty"`
	// Cuts have paths within Result.
	Cuts []jsoncut.Cut `json:"cuts,omitempty"`
	Next *nextPart     `json:"next,omitempty"`
	Note string        `json:"note"`

	// unfinished says that the tool's output went on after Result, so that no total is known.
	unfinished bool
}

// unwrap returns the envelope of a result that [call.cutResult] has passed, or a new one for a result that has none.
func unwrap(r registry.Result) envelope {
	if r.JSON == nil {
		return envelope{Result: plainjson.Quote(r.Text), Truncated: r.Truncated, unfinished: r.Truncated}
	}
	var wrapped envelope
	if !r.Truncated || json.Unmarshal(r.JSON, &wrapped) != nil {
		return envelope{Result: r.JSON}
	}
	wrapped.Note = ""  // It tells of the cuts, and is written again from them.
	wrapped.Next = nil // Another cut would make it wrong.
	wrapped.unfinished = len(wrapped.Cuts) == 0 || wrapped.Cuts[0].Total == 0
	return wrapped
}

// fit returns the envelope as a result of at most most bytes.
func (e envelope) fit(most int) registry.Result {
	if len(e.Result)+len(e.EditedArguments) <= most {
		if whole := e.encode(); len(whole) <= most {
			return registry.Result{JSON: whole, Truncated: e.Truncated}
		}
	}
	e = e.withShorterEdit(max(most/4, most/2-len(e.Result)))
	// What the envelope says of the cuts takes room too, and is known only once they are made.
	for room := most; ; {
		shorter := e.withShorterResult(room)
		if shorter.Result == nil {
			break
		}
		encoded := shorter.encode()
		if len(encoded) <= most {
			return registry.Result{JSON: encoded, Truncated: shorter.Truncated}
		}
		room = len(shorter.Result) - (len(encoded) - most)
	}
	e.Result, e.Cuts, e.Truncated = json.RawMessage("null"), nil, true
	if encoded := e.encode(); len(encoded) <= most {
		return registry.Result{JSON: encoded, Truncated: true}
	}
	// The limit is too small for any envelope.
	return registry.Result{Text: cutText(e.Note, most, false), Truncated: true}
}

// withShorterEdit leaves the edited arguments at most most bytes, and the note about as many.
func (e envelope) withShorterEdit(most int) envelope {
	// The executor's own sentences come first and fit in this. Only a reviewer's reason is ever cut.
	const ownWords = 256
	if kept := jsoncut.QuotedPrefix(e.Note, max(most/2, ownWords)); kept != e.Note {
		e.Note = kept + "… [truncated]"
	}
	if len(e.EditedArguments) > most {
		e.EditedArguments, _ = jsoncut.Shorten(e.EditedArguments, most)
		e.Note = sentences(e.Note, "Only part of edited_arguments is shown.")
	}
	return e
}

// withShorterResult leaves the result at most most bytes, or nil. Its cuts still count from the tool's output.
func (e envelope) withShorterResult(most int) envelope {
	earlier := e.Cuts
	e.Result, e.Cuts = jsoncut.Shorten(e.Result, most)
	e.Truncated = e.Truncated || len(e.Cuts) > 0
	for _, before := range earlier {
		again := slices.IndexFunc(e.Cuts, func(c jsoncut.Cut) bool { return c.Path == before.Path })
		if again >= 0 {
			e.Cuts[again].Total = before.Total
		} else if jsoncut.Has(e.Result, before.Path) {
			e.Cuts = append(e.Cuts, before)
		}
	}
	slices.SortStableFunc(e.Cuts, func(a, b jsoncut.Cut) int { return len(a.Path) - len(b.Path) })
	if e.unfinished {
		for i := range e.Cuts {
			e.Cuts[i].Total = 0
		}
	}
	return e
}

func (e envelope) encode() json.RawMessage {
	if e.Truncated {
		e.Note = sentences(e.Note, e.describeCuts())
	}
	encoded, _ := plainjson.Marshal(e) // Its parts are valid JSON.
	return encoded
}

// describeCuts words the innermost cut. It does not ask for a second call, because the first may have had effects.
func (e envelope) describeCuts() string {
	if len(e.Cuts) == 0 {
		return "The tool's output was longer than what is shown."
	}
	cut := e.Cuts[len(e.Cuts)-1]
	if cut.Total == 0 {
		return fmt.Sprintf("Only the first %d %s of result%s are shown; the output was longer.",
			cut.Shown, cut.Unit, cut.Path)
	}
	return fmt.Sprintf("Only the first %d of the %d %s of result%s are shown.",
		cut.Shown, cut.Total, cut.Unit, cut.Path)
}
