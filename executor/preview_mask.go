package executor

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/jsoncut"
	"github.com/mcptools/mcp-tools/internal/redact"
	"github.com/mcptools/mcp-tools/registry"
)

// This file masks and cuts what reviewers are shown, and what notices carry.

// showable redacts a preview, and then cuts it to most bytes.
func (p *plan) showable(preview approval.Preview, most int) *approval.Preview {
	preview.Format = cmp.Or(preview.Format, approval.TextFormat)
	err := protect(func() (err error) {
		preview.Error = cutNote(p.redact("", preview.Error), maxAnnouncedBytes)
		var cut bool
		switch {
		case preview.Error != "":
			preview.Content = ""
		case preview.Format == approval.TableFormat, preview.Format == approval.JSONFormat:
			preview.Content, cut, err = p.showableJSON(preview.Content, most)
		case preview.Format == approval.DiffFormat:
			preview.Content, cut = showableText(preview.Content, most, p.redactDiff)
		default:
			redactText := func(text string) string { return p.redact("", text) }
			preview.Content, cut = showableText(preview.Content, most, redactText)
		}
		preview.Truncated = preview.Truncated || cut
		return err
	})
	if err != nil {
		return &approval.Preview{Format: preview.Format, Error: "it could not be redacted"}
	}
	return &preview
}

func (p *plan) showableJSON(content string, most int) (_ string, cut bool, err error) {
	result, err := p.redactResult(registry.Result{JSON: []byte(content)})
	if err != nil {
		return "", false, err
	}
	short, cuts := jsoncut.Shorten(result.JSON, most)
	return string(short), len(cuts) > 0, nil
}

func showableText(content string, most int, mask func(string) string) (_ string, cut bool) {
	beginning := redact.Head(content, 2*most) // Redacting all of a large file would take long.
	shown := mask(strings.ToValidUTF8(beginning, "\uFFFD"))
	if len(beginning) == len(content) && len(shown) <= most {
		return shown, false
	}
	const mark = "\n… [truncated]"
	return jsoncut.Prefix(shown, most-len(mark)) + mark, true
}

// These find the body of a key: between its first and last lines, or in a hunk that lacks them.
var (
	keyBodyInBlock = regexp.MustCompile(`[A-Za-z0-9+/]{16,}=*|[A-Za-z0-9+/]+=+`)
	keyBodyAlone   = regexp.MustCompile(`[A-Za-z0-9+/]{60,}=*`)
)

// redactDiff masks each line by itself, so that no line that a call adds can hide those after it.
func (p *plan) redactDiff(diff string) string {
	if !p.redacts {
		return diff
	}
	lines := strings.Split(diff, "\n")
	inKey, afterBody := false, false
	for i, line := range lines {
		sign := ""
		if strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-") { // A mask must not take the sign with it.
			sign, line = line[:1], line[1:]
		}
		body := keyBodyAlone
		if inKey || afterBody {
			body = keyBodyInBlock
		}
		masked := body.ReplaceAllStringFunc(line, p.redactKeyBody)
		afterBody = masked != line
		if strings.Contains(line, "-----BEGIN ") || strings.Contains(line, "-----END ") {
			inKey = strings.Contains(line, "PRIVATE KEY") && !strings.Contains(line, "-----END ")
		}
		lines[i] = sign + p.redact("", masked)
	}
	return strings.Join(lines, "\n")
}

// redactKeyBody masks text that may be a part of a key, if the rules would mask a whole one.
func (p *plan) redactKeyBody(text string) string {
	isMixedCase := text != strings.ToLower(text) && text != strings.ToUpper(text) // A digest is not.
	asKey := "-----BEGIN PRIVATE KEY-----\n" + text + "\n-----END PRIVATE KEY-----"
	if isMixedCase && !strings.Contains(p.redact("", asKey), text) {
		return "[redacted]"
	}
	return text
}

// announced returns a request as it may be sent to a chat or a webhook: redacted like the log, and brief.
func (p *plan) announced(request approval.Request) approval.Request {
	asked, edited := p.redactArguments(request.Arguments), p.redactArguments(request.EditedArguments)
	hasMasked := !bytes.Equal(asked, request.Arguments) || !bytes.Equal(edited, request.EditedArguments)
	request.Arguments, request.EditedArguments = asked, edited
	if hasMasked { // These may repeat such a value, without the name by which it is known for a secret.
		request.Summary, request.Effect, request.Preview = "", "", nil
	}
	for _, text := range []*string{&request.Summary, &request.Effect} {
		*text = p.showable(approval.Preview{Content: *text}, maxAnnouncedBytes).Content
	}
	if request.Preview != nil {
		request.Preview = p.showable(*request.Preview, maxAnnouncedBytes)
	}
	return request
}
