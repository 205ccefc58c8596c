package notify

import (
	"fmt"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/review/visible"
)

// maxSlackText is below Slack's limit of 3000 characters a text, past which it
// refuses the whole message.
const maxSlackText = 2800

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji *bool  `json:"emoji,omitempty"`
}

// slackMessage keeps all that an agent chose in plain_text, which Slack neither
// formats nor searches for mentions. The top-level text, shown in alerts, is
// always searched, so it has only the tool's name and how to open the request.
func slackMessage(m notice) any {
	headline := fmt.Sprintf("Approval needed: %s, asked by %s", visible.Text(m.Tool),
		visible.Text(visible.Caller(m.Caller, m.Agent)))
	if m.Summary != "" {
		headline += "\n" + visible.Text(m.Summary)
	}
	blocks := []slackBlock{plainSection(headline)}
	if len(m.Requirements) > 0 {
		blocks = append(blocks, plainSection(whyAndWho(m.Request)))
	}
	if m.Preview != nil {
		blocks = append(blocks, plainSection(briefPreview(*m.Preview)))
	}
	arguments := m.Arguments
	if m.EditedArguments != nil {
		arguments = m.EditedArguments
		blocks = append(blocks, plainSection("A reviewer has edited the arguments. These are the ones that would run."))
	}
	if p := m.Previous; p != nil {
		blocks = append(blocks, plainSection(fmt.Sprintf("Warning: an identical call already ran at %s (outcome: %s).",
			p.Time.UTC().Format(time.RFC3339), p.Outcome)))
	}
	if len(m.Twins) > 0 {
		blocks = append(blocks, plainSection(fmt.Sprintf(
			"Warning: this is one of %d identical requests. Each approval runs the call once more.", len(m.Twins)+1)))
	}
	action := "Run `" + m.Command + "`"
	if m.Link != "" {
		action = "<" + slackEscaper.Replace(m.Link) + "|Review the request>, or run `" + m.Command + "`"
	}
	blocks = append(blocks, plainSection(visible.IndentedJSON(arguments)),
		slackBlock{"section", slackText{Type: "mrkdwn", Text: action}})
	return map[string]any{
		"text":         "Approval needed: " + slackEscaper.Replace(visible.Text(m.Tool)) + ". " + action,
		"blocks":       blocks,
		"unfurl_links": false,
		"unfurl_media": false,
	}
}

// previewLines is how much of a preview a message has.
const previewLines = 15

func briefPreview(p approval.Preview) string {
	if p.Error != "" {
		return "The preview failed: " + visible.Text(p.Error)
	}
	lines := visible.Lines(p.Content)
	if len(lines) > previewLines || p.Truncated {
		lines = append(lines[:min(len(lines), previewLines)], "(The preview goes on.)")
	}
	return "Preview:\n" + strings.Join(lines, "\n")
}

// whyAndWho has a line for each rule that asked, and for each budget.
func whyAndWho(req approval.Request) string {
	var lines []string
	for _, r := range req.Requirements {
		line := fmt.Sprintf("Needs %s (%s).", r, r.Rule)
		if r.Message != "" {
			line += " " + r.Message
		}
		if len(r.ApprovedBy) > 0 {
			line += " Approved by " + strings.Join(r.ApprovedBy, ", ") + "."
		}
		lines = append(lines, visible.Text(line))
	}
	for _, b := range req.Budgets {
		lines = append(lines, visible.Text(fmt.Sprintf("Budget for %s: %s of %s is spent.", b.Name, b.Spent, b.Max)))
	}
	return strings.Join(lines, "\n")
}

var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func plainSection(text string) slackBlock {
	text = slackEscaper.Replace(text)
	if cut := visible.Cut(text, maxSlackText/2); len(text) > maxSlackText && cut != text {
		// Half the limit in characters is within it in UTF-16 units too.
		if i := strings.LastIndexByte(cut, '&'); i > strings.LastIndexByte(cut, ';') {
			cut = cut[:i] + "…"
		}
		text = cut + "\n(This is cut short. Read all of it before you decide.)"
	}
	return slackBlock{"section", slackText{Type: "plain_text", Text: text, Emoji: new(false)}}
}
