package oauth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/registry"
)

const secret = "s3cret-of-the-client"

func clientOf(t *testing.T, endpoint http.HandlerFunc) *Client {
	server := httptest.NewServer(endpoint)
	t.Cleanup(server.Close)
	return New(Settings{TokenURL: server.URL, ClientID: "desk", ClientSecret: secret, Scopes: []string{"a", "b"}})
}

// issuing numbers its tokens.
func issuing(t *testing.T) *Client {
	var issued atomic.Int32
	return clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		id, password, _ := r.BasicAuth()
		if id != "desk" || password != secret || r.FormValue("scope") != "a b" {
			t.Errorf("asked as %s:%s for %v", id, password, r.Form)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"fetched/%d","token_type":"bearer","expires_in":3600}`, issued.Add(1))
	})
}

func authorized(t *testing.T, c *Client, want string) *http.Request {
	t.Helper()
	req := &http.Request{Header: http.Header{}}
	if err := c.Authorize(t.Context(), req.Header); err != nil || req.Header.Get("Authorization") != want {
		t.Errorf("got %v and %v, want %s", req.Header, err, want)
	}
	return req
}

func TestATokenIsSharedUntilItIsRefusedOrOld(t *testing.T) {
	c := issuing(t)
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() { authorized(t, c, "Bearer fetched/1") })
	}
	calls.Wait()
	first := authorized(t, c, "Bearer fetched/1")
	for range 2 { // The second refusal is of a token that has been replaced.
		c.Inspect(&http.Response{StatusCode: http.StatusUnauthorized, Request: first, Body: http.NoBody})
		authorized(t, c, "Bearer fetched/2")
	}
	c.renewAt = time.Now()
	authorized(t, c, "Bearer fetched/3")
}

func TestAnEchoedTokenIsMasked(t *testing.T) {
	c := issuing(t)
	padding := strings.Repeat("x", 500)
	echo := padding + `{"a":"fetched/1","b":"fetched\/1"}` + padding + "fetched%2F1"
	resp := &http.Response{
		Request: authorized(t, c, "Bearer fetched/1"),
		Header:  http.Header{"Link": {"</next?access_token=fetched%2F1>"}},
		Body:    io.NopCloser(iotest.OneByteReader(strings.NewReader(echo))),
	}
	c.Inspect(resp)
	body, err := io.ReadAll(resp.Body)
	if want := padding + `{"a":"[redacted]","b":"[redacted]"}` + padding + "[redacted]"; string(body) != want {
		t.Errorf("got %s, %v", body, err)
	}
	if link := resp.Header.Get("Link"); link != "</next?access_token=[redacted]>" {
		t.Errorf("got %s", link)
	}
}

func TestAFailureSaysThatNothingWasSentAndQuotesNothing(t *testing.T) {
	for want, answer := range map[string]struct {
		status int
		body   string
	}{
		"answered HTTP 401 (invalid_client); check client_id and client_secret": {
			401, `{"error":"invalid_client","error_description":"` + secret + `"}`},
		"answered HTTP 500": {500, `{"error":"` + secret + `"}`},
		"answered without a usable token; check token_url": {200, `<html>` + secret},
	} {
		c := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(answer.status)
			fmt.Fprint(w, answer.body)
		})
		err := c.Authorize(t.Context(), http.Header{})
		want = "nothing was sent, because there is no access token: the token endpoint " + want
		refusal, ok := errors.AsType[*registry.ToolError](err)
		if !ok || refusal.Message != want || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestACallerThatLeavesDoesNotEndTheFetch(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	left := make(chan struct{})
	var fetches atomic.Int32
	c := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		leave()
		<-left
		fmt.Fprintf(w, "access_token=fetched-%d", fetches.Add(1))
	})
	if err := c.Authorize(ctx, http.Header{}); err == nil || !strings.HasPrefix(err.Error(), "nothing was sent") {
		t.Errorf("got %v", err)
	}
	close(left)
	authorized(t, c, "Bearer fetched-1")
}

func read(t *testing.T, block string) (s Settings, identity string, m *manifest.Manifest) {
	path := filepath.Join(t.TempDir(), "tools.yaml")
	if err := os.WriteFile(path, []byte("api: "+block), 0o600); err != nil {
		t.Fatal(err)
	}
	reader := func(p *manifest.Parser, n *manifest.Node) any {
		s, identity = Read(p, n.Get("oauth2"), n.Get("headers"))
		return nil
	}
	m = manifest.Parse(path, manifest.Syntax{Sections: map[string]manifest.Reader{"api": reader}})
	return s, identity, m
}

func TestTheIdentitySurvivesANewSecret(t *testing.T) {
	const block = `{oauth2: {token_url: "https://id.test/token", client_id: %s, client_secret: %s, scopes: %s}}`
	t.Setenv("DESK", secret)
	s, identity, m := read(t, fmt.Sprintf(block, "desk", `"${DESK}"`, "[a, b]"))
	if m.Err() != nil || s.ClientSecret != secret || !slices.Contains(m.Secrets, secret) {
		t.Errorf("got %+v, %v and the secrets %q", s, m.Err(), m.Secrets)
	}
	if _, rotated, _ := read(t, fmt.Sprintf(block, "desk", "another-secret", "b a")); rotated != identity {
		t.Errorf("%s became %s", identity, rotated)
	}
	if _, other, _ := read(t, fmt.Sprintf(block, "till", "another-secret", "a b")); other == identity {
		t.Error("another client has the same identity")
	}
	_, _, m = read(t, `{headers: {authorization: x}, oauth2: {token_url: "https://id.test", client_id: ""}}`)
	for _, want := range []string{"needs `client_secret`", "this is empty", "sets the Authorization header"} {
		if !strings.Contains(fmt.Sprint(m.Err()), want) {
			t.Errorf("%v lacks %s", m.Err(), want)
		}
	}
}
