package access

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// TokenVariable holds a reviewer's token. A flag would show it in the process list and the shell's history.
const TokenVariable = "MCP_TOOLS_TOKEN"

const (
	// answerTimeout is longer than the server waits for its store, so that it can report an outage itself.
	answerTimeout = 15 * time.Second
	// transferTimeout is as long as the server takes at most to send a list.
	transferTimeout = 5 * time.Minute
)

// Remote is a [Source] on a server's API. The token says who the reviewer is.
type Remote struct {
	// Manifest is the name of the one whose requests the server shows, or empty if it shows all.
	Manifest string

	address string
	token   string
	client  *http.Client
}

// ParseAddress reads the address of a server or of its review page, and returns the server's. Its errors
// never quote the text, which may be a link with a token in it.
func ParseAddress(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil, u.Scheme != "http" && u.Scheme != "https", u.Hostname() == "", !isPort(u.Port()):
		return nil, errors.New("give the server's address, such as https://tools.example.com or http://127.0.0.1:8080")
	case u.User != nil, strings.ContainsAny(text, "?#"):
		return nil, fmt.Errorf("give the address without a password, a ? or a #; a token goes in %s", TokenVariable)
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/approvals")
	return u, nil
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return text == "" || err == nil
}

// CheckToken refuses what cannot be a token. Its errors never quote it.
func CheckToken(token string) error {
	switch {
	case token == "":
		return fmt.Errorf("set %s to your token as a reviewer", TokenVariable)
	case strings.HasPrefix(token, "Bearer "):
		return fmt.Errorf("%s must hold the token alone, without the word Bearer", TokenVariable)
	case strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r == '\x7f' }):
		return fmt.Errorf("%s has a line break or another control character in it", TokenVariable)
	}
	return nil
}

// Connect signs in, so that a wrong address or token fails before anything else is tried. Close the result.
func Connect(ctx context.Context, address *url.URL, token string) (*Remote, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = answerTimeout
	s := &Remote{address: address.String(), token: token, client: &http.Client{
		Transport: transport,
		Timeout:   transferTimeout,
		// The token is for the address that the reviewer gave, and no other.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if err := s.signIn(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Remote) signIn(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	var me struct {
		Reviewer *string `json:"reviewer"`
		Verified *bool   `json:"verified"`
		Manifest string  `json:"manifest"`
	}
	_, err := s.exchange(ctx, http.MethodGet, "me", nil, &me)
	switch {
	case err != nil:
		return err
	case me.Reviewer == nil:
		return s.notTheAPI("with JSON of another kind")
	case me.Verified == nil:
		return fmt.Errorf("%s runs an older mcp-tools, which --server does not work with; upgrade it", s.address)
	}
	s.Manifest = me.Manifest
	return nil
}

// Close ends the connections that are kept for the next request.
func (s *Remote) Close() { s.client.CloseIdleConnections() }
