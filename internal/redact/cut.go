package redact

import (
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"
)

// Margin is how far to each side of a cut [Head] and [Tail] look, and so the longest secret that they keep whole.
// Whoever drops text unread keeps this much more than is wanted.
const Margin = 64 << 10

// known holds the values that no cut may split. They come from the environment, and so belong to the process.
var known atomic.Pointer[values]

// KeepWhole names the secret values that [Head], [Tail] and a [Stream] never split.
func KeepWhole(secrets []string) { known.Store(newValues(secrets)) }

// sensitive returns everything in text that a later redaction might mask.
func sensitive(text string) []span {
	return slices.Concat(findKnown(text), findSecrets(text), findEmails(text), findCards(text))
}

func findKnown(text string) []span {
	if secrets := known.Load(); secrets != nil {
		return secrets.find(text)
	}
	return nil
}

// Head returns a beginning of text, of at most most bytes. It ends before anything that redaction would recognise
// whole, but not in part.
func Head(text string, most int) string { return head(text, most, sensitive) }

// HeadForLog is a quicker [Head] for the log, which masks only known values.
func HeadForLog(text string, most int) string { return head(text, most, findKnown) }

func head(text string, most int, findSpans func(string) []span) string {
	if len(text) <= most {
		return text
	}
	offset := max(0, most-Margin)
	spans := findSpans(text[offset:min(len(text), most+Margin)])
	slices.SortFunc(spans, func(a, b span) int { return b.end - a.end })
	end := most
	for end > 0 && end > most-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	for _, s := range spans {
		if offset+s.start < end && end <= offset+s.end {
			end = offset + s.start
		}
	}
	return text[:end]
}

// Tail is [Head] for the end of text.
func Tail(text string, most int) string {
	if len(text) <= most {
		return text
	}
	start := len(text) - most
	offset := max(0, start-Margin)
	spans := sensitive(text[offset:min(len(text), start+Margin)])
	slices.SortFunc(spans, func(a, b span) int { return a.label - b.label })
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	for _, s := range spans {
		if offset+s.label < start && start < offset+s.end {
			start = offset + s.end
		}
	}
	return text[start:]
}

// A Stream passes one program's output to a writer that masks each write by itself. It holds back an end that may
// be the beginning of a secret until the rest has come.
type Stream struct {
	out  io.Writer
	held string
}

// NewStream returns a Stream that writes to out. Call [Stream.Flush] when the output has ended.
func NewStream(out io.Writer) *Stream { return &Stream{out: out} }

func (s *Stream) Write(p []byte) (int, error) {
	text := s.held + string(p)
	ready := len(text)
	if secrets := known.Load(); secrets != nil {
		ready = secrets.unfinished(text)
	}
	s.held = text[ready:]
	if ready == 0 {
		return len(p), nil
	}
	_, err := io.WriteString(s.out, text[:ready])
	return len(p), err
}

// Flush writes what is held back.
func (s *Stream) Flush() {
	if s.held != "" {
		_, _ = io.WriteString(s.out, s.held) // The program has ended, so there is nobody to tell.
		s.held = ""
	}
}

// unfinished returns where the end of text begins to spell a secret, or len(text).
func (v *values) unfinished(text string) int {
	start := len(text)
	for _, secret := range v.secrets {
		for i := max(0, len(text)-len(secret)+1); i < start; i++ {
			if strings.HasPrefix(secret, text[i:]) {
				start = i
			}
		}
	}
	// The end of a whole secret may look like the beginning of another.
	for _, s := range slices.Backward(v.find(text)) {
		if s.start < start && start < s.end {
			start = s.start
		}
	}
	return start
}
