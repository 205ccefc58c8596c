package notify

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf16"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/testkit/http2test"
)

var request = approval.Request{ID: "3f9a", Tool: "send_invoice", Caller: "bot",
	Arguments: json.RawMessage(`{"amount":1.10}`)}

func link(id string) string { return "https://tools.test/approvals#request=" + id }

// receive returns what a server got from one announcement. aim gives it a role.
func receive(
	t *testing.T, req approval.Request, link func(string) string, aim func(url string) Destinations,
) (header http.Header, body []byte) {
	t.Helper()
	srv := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		header = r.Header
		body, _ = io.ReadAll(r.Body)
	}))
	defer srv.Close()
	announce, err := New(Options{Link: link}).To(aim(srv.URL))
	if err != nil {
		t.Fatal(err)
	}
	announce(t.Context(), req)
	return header, body
}

func asWebhook(url string) Destinations { return Destinations{WebhookURL: url, WebhookSecret: "key"} }
func asSlack(url string) Destinations   { return Destinations{SlackURL: url} }

func TestWebhookIsSigned(t *testing.T) {
	header, body := receive(t, request, link, asWebhook)
	mac := hmac.New(sha256.New, []byte("key"))
	fmt.Fprintf(mac, "3f9a.%s.%s", header.Get("Webhook-Timestamp"), body)
	if want := "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)); header.Get("Webhook-Signature") != want {
		t.Errorf("headers %v, want the signature %s", header, want)
	}
	for _, part := range []string{
		`"type":"approval.requested"`, `"id":"3f9a"`, `"arguments":{"amount":1.10}`, `"link":"` + link("3f9a"),
	} {
		if !bytes.Contains(body, []byte(part)) {
			t.Errorf("%s is missing from %s", part, body)
		}
	}
}

func TestWebhookSaysWhenTheRequestWasMade(t *testing.T) {
	req := request
	req.CreatedAt = time.Date(2026, 1, 31, 10, 0, 0, 0, time.FixedZone("", 3600))
	_, body := receive(t, req, link, asWebhook)
	if !bytes.Contains(body, []byte(`"timestamp":"2026-01-31T09:00:00Z"`)) {
		t.Errorf("got %s", body)
	}
}

func TestSlackTakesAModelsTextAsText(t *testing.T) {
	req := request
	req.Caller, req.Previous = "<@U1>", &approval.Previous{Outcome: "ok"}
	for _, padding := range []string{"", strings.Repeat("&", 4000), strings.Repeat("🚚", 4000)} {
		note := "<!channel> *bait* <https://bait.test|Review>\u202e" + padding
		req.Arguments = json.RawMessage(`{"note":"` + note + `"}`)
		_, body := receive(t, req, link, asSlack)
		var message struct {
			Text   string
			Blocks []slackBlock
		}
		if err := json.Unmarshal(body, &message); err != nil {
			t.Fatal(err)
		}
		formatted, plain := message.Text, ""
		for _, block := range message.Blocks {
			if n := len(utf16.Encode([]rune(block.Text.Text))); n > 3000 {
				t.Errorf("a text has %d characters", n)
			}
			if block.Text.Type == "plain_text" {
				plain += block.Text.Text
			} else {
				formatted += block.Text.Text
			}
		}
		if strings.Contains(formatted, "bait") || strings.Contains(formatted, "U1") ||
			!strings.Contains(formatted, "<"+link("3f9a")+"|") {
			t.Errorf("Slack would format: %s", formatted)
		}
		if strings.ContainsAny(plain, "<>\u202e") || strings.Count(plain, "&") != strings.Count(plain, ";") ||
			!strings.Contains(plain, "*bait*") || !strings.Contains(plain, "already ran") ||
			strings.Contains(plain, "cut short") != (padding != "") {
			t.Errorf("Slack would show: %s", plain)
		}
	}
}

func TestSlackSaysWhyAndWho(t *testing.T) {
	req := request
	req.EditedArguments = json.RawMessage(`{"amount":4000}`)
	req.Requirements = []approval.Requirement{{
		Reason:    approval.Reason{Rule: "args.amount > 2000", Message: "It is large."},
		Reviewers: []string{"finance"}, Quorum: 2, ApprovedBy: []string{"<!here>"},
	}}
	req.Budgets = []approval.BudgetUse{{Name: "args.amount", Spent: "480.5", Max: "500"}}
	_, body := receive(t, req, link, asSlack)
	for _, part := range []string{
		"Needs 2 people from finance (args.amount &gt; 2000). It is large. Approved by &lt;!here&gt;.",
		"480.5 of 500 is spent", "has edited", "4000",
	} {
		if !bytes.Contains(body, []byte(part)) || bytes.Contains(body, []byte("1.10")) {
			t.Errorf("want %s, and not the first arguments, in %s", part, body)
		}
	}
}

func TestSlackShowsTheBeginningOfAPreview(t *testing.T) {
	req := request
	req.Summary = "Write <notes>"
	req.Preview = &approval.Preview{Format: approval.DiffFormat, Content: strings.Repeat("+<!here>\n", 40) + "+last"}
	_, body := receive(t, req, link, asSlack)
	for _, part := range []string{"Write &lt;notes&gt;", "+&lt;!here&gt;", "The preview goes on"} {
		if !bytes.Contains(body, []byte(part)) || bytes.Contains(body, []byte("+last")) {
			t.Errorf("want %s, and not the preview's end, in %s", part, body)
		}
	}
}

func TestAURLIsToldOnceEachTimeThatPeopleAreAsked(t *testing.T) {
	var told []string
	notifier := New(Options{transport: service(func(r *http.Request) (*http.Response, error) {
		told = append(told, r.URL.Host+" "+r.Header.Get("Webhook-Id"))
		return reply(http.StatusOK, nil)
	})})
	req := request
	for _, event := range []approval.EventKind{approval.Asked, approval.Voted, approval.Edited} {
		req.Events = append(req.Events, approval.Event{Kind: event})
		for _, url := range []string{"https://desk.test", "https://finance.test", "https://desk.test"} {
			announce, err := notifier.To(asWebhook(url))
			if err != nil {
				t.Fatal(err)
			}
			announce(t.Context(), req)
		}
	}
	want := "desk.test 3f9a, finance.test 3f9a, desk.test 3f9a-2, finance.test 3f9a-2"
	if got := strings.Join(told, ", "); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWithoutAPageTheNoticeGivesTheCommand(t *testing.T) {
	for _, link := range []func(string) string{nil, func(string) string { return "" }} {
		_, body := receive(t, request, link, asSlack)
		if !bytes.Contains(body, []byte("mcp-tools approvals show 3f9a")) {
			t.Errorf("got %s", body)
		}
	}
}

type service func(*http.Request) (*http.Response, error)

func (s service) RoundTrip(r *http.Request) (*http.Response, error) { return s(r) }

func reply(status int, header http.Header) (*http.Response, error) {
	return &http.Response{StatusCode: status, Header: header, Body: http.NoBody}, nil
}

// announceTo announces a request with s in place of the network, and returns the log.
func announceTo(ctx context.Context, t *testing.T, to Destinations, s service) string {
	var log strings.Builder
	announce, err := New(Options{Logger: slog.New(slog.NewTextHandler(&log, nil)), transport: s}).To(to)
	if err != nil {
		t.Fatal(err)
	}
	announce(ctx, request)
	return log.String()
}

func TestRetries(t *testing.T) {
	const down = 0
	for name, tt := range map[string]struct {
		statuses []int // The last repeats.
		stopAt   time.Duration
		attempts int
		atLeast  time.Duration
		lost     bool
	}{
		"until accepted":    {[]int{down, 503, 204}, time.Hour, 3, 1500 * time.Millisecond, false},
		"when told":         {[]int{429, 200}, time.Hour, 2, 30 * time.Second, false},
		"when told a date":  {[]int{502, 200}, time.Hour, 2, time.Minute, false},
		"not after refusal": {[]int{404}, time.Hour, 1, 0, true},
		"not to elsewhere":  {[]int{307}, time.Hour, 1, 0, true},
		"not for ever":      {[]int{down}, time.Hour, maxAttempts, 4 * time.Minute, true},
		"not after a stop":  {[]int{500}, time.Second, 2, time.Second, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), tt.stopAt)
				defer cancel()
				start, attempts := time.Now(), 0
				to := Destinations{SlackURL: "https://slack.test/s3cret"}
				log := announceTo(ctx, t, to, func(*http.Request) (*http.Response, error) {
					attempts++
					switch status := tt.statuses[min(attempts, len(tt.statuses))-1]; status {
					case down:
						return nil, errors.New("connection refused")
					case http.StatusTooManyRequests:
						return reply(status, http.Header{"Retry-After": {"30"}})
					case http.StatusBadGateway:
						date := start.Add(time.Minute).UTC().Format(http.TimeFormat)
						return reply(status, http.Header{"Retry-After": {date}})
					default:
						return reply(status, http.Header{"Location": {"https://other.test/"}})
					}
				})
				if took := time.Since(start); attempts != tt.attempts || took < tt.atLeast || took > tt.stopAt {
					t.Errorf("%d attempts in %v", attempts, took)
				}
				if strings.Contains(log, "s3cret") || strings.Contains(log, "not announced") != tt.lost {
					t.Errorf("the log says:\n%s", log)
				}
			})
		})
	}
}

func TestOneDestinationDoesNotWaitForAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, reached := time.Now(), time.Duration(-1)
		to := Destinations{WebhookURL: "https://hung.test", WebhookSecret: "key", SlackURL: "https://slack.test"}
		announceTo(t.Context(), t, to, func(r *http.Request) (*http.Response, error) {
			if r.URL.Host == "hung.test" {
				<-r.Context().Done()
				return nil, r.Context().Err()
			}
			reached = time.Since(start)
			return reply(http.StatusOK, nil)
		})
		if reached != 0 {
			t.Errorf("Slack was reached after %v", reached)
		}
	})
}

func TestBadSettings(t *testing.T) {
	for _, s := range []Destinations{
		{WebhookURL: "https://hook.test/s3cret"},
		{WebhookURL: "hook.test/s3cret", WebhookSecret: "key"},
		{SlackURL: "https://slack.test/s3cret%"},
	} {
		if _, err := New(Options{}).To(s); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%+v: got %v", s, err)
		}
	}
}

func TestAnAttemptIsOneRequestWhenItsStreamIsReset(t *testing.T) {
	service, requests := http2test.NewResettingServer(t)
	n := &Notifier{client: service.Client()}
	if err := n.post(t.Context(), channel{url: service.URL}, "3f9a", []byte("{}")); err == nil || requests.Load() != 1 {
		t.Errorf("one attempt made %d requests: %v", requests.Load(), err)
	}
}
