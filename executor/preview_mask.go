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

// base64Line is a line of a diff that may be from the body of a key.
var base64Line = regexp.MustCompile(`^([-+ ]\s*)([A-Za-z0-9+/]+=*)(\s*)$`)

// minKeyLine is below the 64 characters at which keys are wrapped, and above the length of a commit's id.
const minKeyLine = 60

// redactDiff masks each line by itself, so that no line that a call adds can hide those after it. A hunk
// may lack a key's first line, so what looks like a key's body is masked as if it had that.
func (p *plan) redactDiff(diff string) string {
	if !p.redacts {
		return diff
	}
	var masked strings.Builder
	inKey := false
	for line := range strings.Lines(diff) {
		parts := base64Line.FindStringSubmatch(line)
		inKey = parts != nil && (inKey || len(parts[2]) >= minKeyLine)
		if inKey {
			asKey := "-----BEGIN PRIVATE KEY-----\n" + parts[2] + "\n-----END PRIVATE KEY-----"
			if !strings.Contains(p.redact("", asKey), parts[2]) {
				line = parts[1] + "[redacted]" + parts[3]
			}
		}
		text, hasEnd := strings.CutSuffix(line, "\n")
		if strings.HasPrefix(text, "+") || strings.HasPrefix(text, "-") { // A mask must not take the sign with it.
			masked.WriteByte(text[0])
			text = text[1:]
		}
		masked.WriteString(p.redact("", text))
		if hasEnd {
			masked.WriteByte('\n')
		}
	}
	return masked.String()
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
