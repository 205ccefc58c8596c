package executor

import (
	"fmt"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/jsoncut"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/registry"
)

// This file words the parts of a kept result.

const (
	// sourceOffset is added to the offsets of JSON that is given as its source text. That is the last resort
	// for what cannot be cut: a huge key or number, or very deep nesting.
	sourceOffset = 1 << 29
	// roomyPart is the size from which it is not for lack of room that JSON cannot be cut.
	roomyPart = 1 << 10
)

// A keptResult is a result whose parts the caller can ask for.
type keptResult calls.Result

// A nextPart is the call that gives the next part.
type nextPart struct {
	Tool   HelperTool `json:"tool"`
	ID     string     `json:"id"`
	Offset int        `json:"offset"`
}

func (n nextPart) String() string {
	return fmt.Sprintf("call %s with id %s and offset %d", n.Tool, n.ID, n.Offset)
}

func (k keptResult) next(offset int) *nextPart {
	return &nextPart{Tool: ReadResult, ID: k.CallID, Offset: offset}
}

func (k keptResult) has(offset int) bool {
	if k.IsJSON && offset >= sourceOffset {
		offset -= sourceOffset
	}
	return offset < len(k.Body)
}

// part returns the answer that begins at offset. frame has what else the model must be told, if anything.
// The answer has at most most bytes, unless that leaves no room for any of the result beside the way to the rest.
func (k keptResult) part(offset, most int, frame envelope) registry.Result {
	for most = max(most, 1); ; most *= 2 {
		var answer registry.Result
		var fits bool
		switch {
		case !k.IsJSON && frame.Note == "":
			answer, fits = k.textPart(offset, most)
		case !k.IsJSON:
			answer, fits = k.jsonPart(plainjson.Quote(string(k.Body)), 0, offset, most, frame)
		case offset >= sourceOffset:
			answer, fits = k.sourcePart(offset-sourceOffset, most, frame)
		default:
			answer, fits = k.jsonPart(k.Body, 0, offset, most, frame)
			if !fits && most >= roomyPart {
				answer, fits = k.sourcePart(offset, most, frame)
			}
		}
		if fits {
			return answer
		}
	}
}

// textPart ends with a line that says how to go on, unless the text is at its end.
func (k keptResult) textPart(offset, most int) (answer registry.Result, fits bool) {
	text := string(k.Body)
	from := len(jsoncut.Prefix(text, offset))
	rest, total := text[from:], fmt.Sprintf(" of %d", len(text))
	ending := ""
	if k.Unfinished {
		total, ending = "", "\n[truncated: the output was longer, and no more of it was kept]"
	}
	if len(rest)+len(ending) <= most {
		return registry.Result{Text: rest + ending, Truncated: k.Unfinished}, true
	}
	notice := func(end int) string {
		return fmt.Sprintf("\n[truncated: bytes %d to %d%s; for more, %s]", from, end, total, k.next(end))
	}
	shown := jsoncut.Prefix(rest, most-len(notice(len(text))))
	end := from + len(shown)
	return registry.Result{Text: shown + notice(end), Truncated: true}, end > from
}

func (k keptResult) sourcePart(offset, most int, frame envelope) (answer registry.Result, fits bool) {
	frame.Note = sentences(frame.Note, "The JSON cannot be cut here, so result is a piece of its source text.")
	return k.jsonPart(plainjson.Quote(string(k.Body)), sourceOffset, offset, most, frame)
}

// jsonPart puts a part of value in the frame. base is added to the next offset.
func (k keptResult) jsonPart(value []byte, base, offset, most int, frame envelope) (_ registry.Result, fits bool) {
	frame = frame.withShorterEdit(most / 4)
	// What the envelope says of the cuts takes room too, and is known only once they are made.
	for room := most; ; {
		part := jsoncut.PartAt(value, offset, room)
		if part.Value == nil || part.More && part.Next <= offset {
			return registry.Result{}, false
		}
		wrapped := k.wrap(part, base, frame)
		encoded, _ := plainjson.Marshal(wrapped) // Its parts are valid JSON.
		if len(encoded) <= most {
			return registry.Result{JSON: encoded, Truncated: wrapped.Truncated}, true
		}
		room = len(part.Value) - (len(encoded) - most)
	}
}

func (k keptResult) wrap(part jsoncut.Part, base int, frame envelope) envelope {
	frame.Result, frame.Cuts, frame.Truncated = part.Value, part.Cuts, part.More || k.Unfinished
	ending := "This is the end of the result."
	if k.Unfinished {
		ending = "The output was longer, and no more of it was kept."
		for i := range frame.Cuts {
			frame.Cuts[i].Total = 0
		}
	}
	if part.More {
		frame.Next = k.next(base + part.Next)
		ending = fmt.Sprintf("For more, %s.", frame.Next)
	}
	frame.Note = sentences(frame.Note, describePart(frame.Cuts), ending)
	return frame
}

// describePart words the last cut.
func describePart(cuts []jsoncut.Cut) string {
	if len(cuts) == 0 {
		return ""
	}
	cut := cuts[len(cuts)-1]
	total := ""
	if cut.Total > 0 {
		total = fmt.Sprintf(" of %d", cut.Total)
	}
	return fmt.Sprintf("Shown are %s %d to %d%s of result%s.",
		cut.Unit, cut.From+1, cut.From+cut.Shown, total, cut.Path)
}
