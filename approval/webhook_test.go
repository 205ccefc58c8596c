package approval

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/testkit/http2test"
)

func TestWebhookSignsTheRequest(t *testing.T) {
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mac := hmac.New(sha256.New, []byte("keys"))
		fmt.Fprintf(mac, "r1.%s.%s", r.Header.Get("webhook-timestamp"), body)
		signed := r.Header.Get("webhook-signature") == "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil))
		fmt.Fprintf(w, `{"approved": %t}`,
			signed && r.Header.Get("webhook-id") == "r1" && strings.Contains(string(body), `"tool":"pay"`))
	}))
	defer service.Close()
	for secret, want := range map[string]bool{"whsec_a2V5cw==": true, "keys": true, "other": false} {
		got, err := (&Webhook{URL: service.URL, Secret: secret}).Decide(t.Context(), Request{ID: "r1", Tool: "pay"})
		if err != nil || got.Approved != want || got.DecidedBy != "webhook" {
			t.Errorf("%s gives %+v, %v", secret, got, err)
		}
	}
}

func TestAFailedWebhookApprovesNothing(t *testing.T) {
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/error":
			w.WriteHeader(http.StatusInternalServerError)
		case "/redirect":
			w.Header().Set("Location", "/approve")
			w.WriteHeader(http.StatusTemporaryRedirect)
		case "/empty":
			return
		case "/drop":
			panic(http.ErrAbortHandler)
		case "/latin1":
			fmt.Fprint(w, "{\"approved\": true, \"edited_arguments\": {\"name\": \"Jos\xe9\"}}")
			return
		case "/short":
			w.Header().Set("Content-Length", "100")
		case "/huge":
			fmt.Fprint(w, strings.Repeat(" ", maxReply))
		}
		fmt.Fprint(w, `{"approved": true}`)
	}))
	defer service.Close()
	ports := []*Webhook{{URL: service.URL + "/approve"}, {URL: "http://hunter2:port", Secret: "s"}}
	for _, path := range []string{"/error", "/redirect", "/empty", "/drop", "/latin1", "/short", "/huge"} {
		ports = append(ports,
			&Webhook{URL: service.URL + path + "?token=hunter2", Secret: "hunter2", Client: service.Client()})
	}
	for _, port := range ports {
		got, err := port.Decide(t.Context(), Request{})
		if err == nil || got.Approved || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %+v, %v", port.URL, got, err)
		}
	}
}

func TestAWebhookAsksOnceWhenItsStreamIsReset(t *testing.T) {
	service, requests := http2test.NewResettingServer(t)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	port := &Webhook{URL: service.URL, Secret: "key", Client: service.Client()}
	if _, err := port.Decide(ctx, Request{}); err == nil || requests.Load() != 1 {
		t.Errorf("the service was asked %d times: %v", requests.Load(), err)
	}
}
