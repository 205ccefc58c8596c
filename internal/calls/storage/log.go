package storage

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// This file has the log's rows, and the arithmetic of the chain that they form.

// An Entry is a row of the log.
type Entry struct {
	// Link is set when the entry is chained. Only [DB.Chain] reads more of it than Seq.
	Link
	Time                                       time.Time
	Name, CallID, RunID, Caller, Tool, Outcome string
	Body                                       []byte
	// Keep is how long the writer of a new entry wants it kept.
	Keep time.Duration
	// Size is the length of the stored Body, even if that was not read.
	Size int
}

// A Link stands for an entry and all those before it.
type Link struct {
	Seq int64
	// KeepUntil, in Unix microseconds, is when retention may cut the log up to here. The next entry's
	// hash covers it, so whoever cuts the log too soon cannot claim that the cut was due.
	KeepUntil int64
	Hash      string
}

// A Head is the one row that says where the log begins and ends.
type Head struct {
	// Cut is the last entry that retention has deleted, and Last the last that was written.
	Cut, Last Link
	// Taken has the numbers above Last.Seq of rows that were added by hand. They are passed over, or else
	// one such row would stop all logging.
	Taken map[int64]bool
	// Bounded says that the database also cuts entries that are not due, for lack of room.
	Bounded bool
	// ReadAt is the database's time when the row was read.
	ReadAt time.Time
}

// Extend makes e the next entry. It changes e into exactly what is to be stored, and hashes that.
func (h *Head) Extend(e *Entry) {
	for _, column := range []*string{&e.Name, &e.CallID, &e.RunID, &e.Caller, &e.Tool, &e.Outcome} {
		*column = Text(*column)
	}
	e.Body = []byte(Text(string(e.Body)))
	e.Size = len(e.Body)
	// A writer whose clock is years ahead must not stop retention for years.
	keptFrom := min(e.Time.UnixMicro(), h.ReadAt.UnixMicro())
	e.KeepUntil = max(h.Last.KeepUntil, keptFrom+e.Keep.Microseconds())
	e.Seq = h.Last.Seq + 1
	for h.Taken[e.Seq] {
		e.Seq++
	}
	e.Hash = e.HashAfter(h.Last)
	h.Last = e.Link
}

// Due reports whether retention may cut the log up to e, for a process that itself keeps entries for keep.
func (h *Head) Due(e Entry, keep time.Duration) bool {
	return e.KeepUntil <= h.ReadAt.UnixMicro() && !e.Time.After(h.ReadAt.Add(-keep))
}

// HashAfter returns the hash that e has if it follows previous. It covers every column.
func (e *Entry) HashAfter(previous Link) string {
	f := make(fields, 0, 512).link(previous).number(e.Seq).number(e.KeepUntil).number(e.Time.UnixMicro())
	for _, column := range []string{e.Name, e.CallID, e.RunID, e.Caller, e.Tool, e.Outcome, string(e.Body)} {
		f = f.text(column)
	}
	return f.hash()
}

// Digest is the hash in a checkpoint. It covers the whole link, as the next entry's hash would.
func (l Link) Digest() string { return fields{}.link(l).hash() }

// fields are what is hashed. Each is its length in bytes, a colon and its text, so that no two lists
// give the same bytes. This is part of the store's format.
type fields []byte

func (f fields) text(s string) fields {
	f = strconv.AppendInt(f, int64(len(s)), 10)
	f = append(f, ':')
	return append(f, s...)
}

func (f fields) number(n int64) fields { return f.text(strconv.FormatInt(n, 10)) }

func (f fields) link(l Link) fields { return f.number(l.Seq).number(l.KeepUntil).text(l.Hash) }

func (f fields) hash() string {
	sum := sha256.Sum256(f)
	return hex.EncodeToString(sum[:])
}

// Text makes s fit a TEXT column: PostgreSQL refuses NUL and invalid UTF-8.
func Text(s string) string {
	if !utf8.ValidString(s) { // The check is many times quicker than the repair.
		s = strings.ToValidUTF8(s, "\uFFFD")
	}
	return strings.ReplaceAll(s, "\x00", "\uFFFD")
}

// A LogQuery selects entries. A zero field selects all.
type LogQuery struct {
	Name, Caller string
	// CallID and RunID select the entries of that id or, if the log has none under Name, those whose id
	// starts so.
	CallID, RunID string
	// Tool is a pattern that [glob.Regexp] accepts.
	Tool     string
	Outcomes []string
	// Search is text that the body must have, in any case.
	Search string
	// Since is the first time that is selected, and Until the first that is not.
	Since, Until time.Time
	// After and Before bound Seq.
	After, Before int64
	// Limit keeps the newest entries, or the oldest when Oldest is set.
	Limit  int
	Oldest bool
	// Brief leaves the bodies out.
	Brief bool
}

// Fit returns how many of the first entries make a batch of about so many bytes. It is at least one, if there is any.
func Fit(entries []Entry, bytes int) (count int) {
	for ; count < len(entries) && bytes > 0; count++ {
		bytes -= entries[count].Size
	}
	return count
}
