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

// receive returns what a server got from one announcement. aim points the settings at it.
func receive(t *testing.T, req approval.Request, aim func(url string) Settings) (header http.Header, body []byte) {
	t.Helper()
	srv := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		header = r.Header
		body, _ = io.ReadAll(r.Body)
	}))
	defer srv.Close()
	announce, err := New(aim(srv.URL))
	if err != nil {
		t.Fatal(err)
	}
	announce(t.Context(), req)
	return header, body
}

func TestWebhookIsSigned(t *testing.T) {
	header, body := receive(t, request, func(url string) Settings {
		return Settings{WebhookURL: url, WebhookSecret: "key", Link: link}
	})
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
	_, body := receive(t, req, func(url string) Settings { return Settings{WebhookURL: url, WebhookSecret: "key"} })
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
		_, body := receive(t, req, func(url string) Settings { return Settings{SlackURL: url, Link: link} })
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

func TestWithoutAPageTheNoticeGivesTheCommand(t *testing.T) {
	for _, link := range []func(string) string{nil, func(string) string { return "" }} {
		_, body := receive(t, request, func(url string) Settings { return Settings{SlackURL: url, Link: link} })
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
func announceTo(ctx context.Context, t *testing.T, settings Settings, s service) string {
	var log strings.Builder
	settings.Logger = slog.New(slog.NewTextHandler(&log, nil))
	settings.transport = s
	announce, err := New(settings)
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
				settings := Settings{SlackURL: "https://slack.test/s3cret"}
				log := announceTo(ctx, t, settings, func(*http.Request) (*http.Response, error) {
					attempts++
					switch status := tt.statuses[min(attempts, len(tt.statuses))-1]; status {
					case down:
						return nil, errors.New("connection refused")
					case http.StatusTooManyRequests:
						return reply(status, http.Header{"Retry-After": {"30"}})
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
		settings := Settings{WebhookURL: "https://hung.test", WebhookSecret: "key", SlackURL: "https://slack.test"}
		announceTo(t.Context(), t, settings, func(r *http.Request) (*http.Response, error) {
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
	for _, s := range []Settings{
		{WebhookURL: "https://hook.test/s3cret"},
		{WebhookURL: "hook.test/s3cret", WebhookSecret: "key"},
		{SlackURL: "https://slack.test/s3cret%"},
	} {
		if _, err := New(s); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%+v: got %v", s, err)
		}
	}
}

func TestAnAttemptIsOneRequestWhenItsStreamIsReset(t *testing.T) {
	service, requests := http2test.NewResettingServer(t)
	n := &notifier{client: service.Client()}
	if err := n.post(t.Context(), channel{url: service.URL}, "3f9a", []byte("{}")); err == nil || requests.Load() != 1 {
		t.Errorf("one attempt made %d requests: %v", requests.Load(), err)
	}
}
