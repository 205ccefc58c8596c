package logtext

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/mcptools/mcp-tools/internal/app/review/visible"
	"github.com/mcptools/mcp-tools/store"
)

// csvColumns follow the entry's number.
var csvColumns = []struct {
	name string
	of   func(store.Entry) string
}{
	{"time", func(e store.Entry) string { return CSVTime(e.Time) }},
	{"name", func(e store.Entry) string { return e.Name }},
	{"caller", func(e store.Entry) string { return e.Caller }},
	{"agent", func(e store.Entry) string { return e.Agent }},
	{"run_id", func(e store.Entry) string { return e.RunID }},
	{"tool", func(e store.Entry) string { return e.Tool }},
	{"arguments", func(e store.Entry) string { return visible.JSON(e.Arguments) }},
	{"edited_arguments", func(e store.Entry) string { return visible.JSON(e.EditedArguments) }},
	{"decision", func(e store.Entry) string { return string(e.Decision) }},
	{"decided_by", deciders},
	{"reason", func(e store.Entry) string { return e.Reason }},
	{"grant", func(e store.Entry) string { return e.Grant }},
	{"condition", func(e store.Entry) string { return e.Condition }},
	{"outcome", func(e store.Entry) string { return e.Outcome }},
	{"result", func(e store.Entry) string { return visible.JSON(e.Result) }},
	{"message", func(e store.Entry) string { return e.Message }},
	{"cause", func(e store.Entry) string { return e.Cause }},
	{"took", func(e store.Entry) string { return formatMilliseconds(e.DurationMS) }},
	{"call_id", func(e store.Entry) string { return e.CallID }},
	{"request_id", func(e store.Entry) string { return e.RequestID }},
	{"notes", func(e store.Entry) string { return strings.Join(entryNotes(e), "; ") }},
}

func csvHeader() string {
	names := []string{"entry"}
	for _, column := range csvColumns {
		names = append(names, column.name)
	}
	return CSVHeader(names)
}

func csvLine(e store.Entry) (string, error) {
	var cells []string
	for _, column := range csvColumns {
		cells = append(cells, column.of(e))
	}
	return fmt.Sprintf("#%d,%s", e.Seq, CSVRow(cells)), nil
}

// CSVHeader starts a file with a byte order mark, without which Excel does not read UTF-8.
func CSVHeader(names []string) string { return "\ufeff" + strings.Join(names, ",") + "\r\n" }

// CSVRow returns a line whose cells stay text in a spreadsheet.
func CSVRow(texts []string) string {
	cells := make([]string, len(texts))
	for i, text := range texts {
		cells[i] = csvCell(text)
	}
	return strings.Join(cells, ",") + "\r\n"
}

// CSVTime writes a time that sorts as text.
func CSVTime(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05.000 MST") }

// maxCell is within Excel's 32,767 UTF-16 units, past which it spills a cell into the next row.
const maxCell = 16_000

var (
	// formula also fits an error value such as #N/A, and an apostrophe that would pass for our own.
	formula    = regexp.MustCompile(`^\s*[-=+@#'＝＋－＠]`)
	truthValue = regexp.MustCompile(`(?i)^\s*(true|false)\s*$`)
	// numberOrDate has no letters but those of a number, a date or a time. It counts only with a digit.
	numberOrDate = regexp.MustCompile(`(?i)^(\PL|e|t|[ap]m?|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|` +
		`aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?|mon|tue|wed|thu|fri|sat|sun|(s|nes|rs|ur)?day)+$`)
	// formulaAfterSemicolon would start a cell where the semicolon separates them, as in much of Europe.
	formulaAfterSemicolon = regexp.MustCompile(`;([ "]*[-=+@])`)
)

// csvCell makes text a cell that a spreadsheet neither computes nor converts.
func csvCell(text string) string {
	text = formulaAfterSemicolon.ReplaceAllString(visible.Text(text), `\u003b$1`)
	text = visible.Cut(text, maxCell)
	if formula.MatchString(text) || wouldBeConverted(text) {
		text = "'" + text
	}
	// Package csv would quote only for a comma, but LibreOffice also splits at a bare semicolon.
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}

func wouldBeConverted(text string) bool {
	isJSON := strings.IndexAny(text, `{["`) == 0
	hasDigit := strings.ContainsFunc(text, unicode.IsDigit)
	return truthValue.MatchString(text) || hasDigit && !isJSON && numberOrDate.MatchString(text)
}
