// Package oauth gets access tokens by OAuth 2.0's client credentials grant, for backends that send HTTP requests.
//
// A backend calls [Client.Authorize] before each request, and [Client.Inspect] on each response. Both do nothing
// on a nil Client.
package oauth

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/singleflight"

	"github.com/mcptools/mcp-tools/internal/app/backend"
)

const (
	// fetchTimeout bounds the request for a token.
	fetchTimeout = 30 * time.Second
	// renewalMargin is how long before its end a token is replaced, so that it does not expire on the way.
	renewalMargin = 10 * time.Second

	bearer = "Bearer "
)

// Settings describe a client of an authorization server.
type Settings struct {
	TokenURL, ClientID, ClientSecret string
	Scopes                           []string
}

// A Client holds one token at a time, which concurrent calls share.
type Client struct {
	config  clientcredentials.Config
	fetches singleflight.Group

	mu      sync.Mutex
	token   string    // empty when there is none
	renewAt time.Time // zero for a token whose end is not known
	fetched tokenMask
}

// New returns a client that has sent nothing yet.
func New(s Settings) *Client {
	return &Client{config: clientcredentials.Config{
		TokenURL: s.TokenURL, ClientID: s.ClientID, ClientSecret: s.ClientSecret, Scopes: s.Scopes,
	}}
}

// Authorize sets the Authorization header of a request. Its error is an [*Error].
func (c *Client) Authorize(ctx context.Context, header http.Header) error {
	if c == nil {
		return nil
	}
	token := c.current()
	if token == "" {
		var err error
		if token, err = c.await(ctx); err != nil {
			return explain(err)
		}
	}
	header.Set("Authorization", bearer+token)
	return nil
}

// Inspect takes the response to an authorized request, before anything else reads it. After a 401 it drops the
// token, so that the next call fetches another. It masks the tokens in the response, which may echo them.
func (c *Client) Inspect(resp *http.Response) {
	if c == nil {
		return
	}
	sent := strings.TrimPrefix(resp.Request.Header.Get("Authorization"), bearer)
	c.mu.Lock()
	// A late refusal of an old token says nothing of its successor.
	if resp.StatusCode == http.StatusUnauthorized && sent == c.token {
		c.token = ""
	}
	mask := c.fetched.with(sent)
	c.mu.Unlock()
	mask.apply(resp)
}

func (c *Client) current() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.renewAt.IsZero() && !time.Now().Before(c.renewAt) {
		return ""
	}
	return c.token
}

// await waits for a fetch that no one caller can cancel for the others. It gives up a little before the
// deadline, after which the call would count as timed out, and so as one that may have had its effect.
func (c *Client) await(ctx context.Context) (string, error) {
	if deadline, bounded := ctx.Deadline(); bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/10*9)
		defer cancel()
	}
	select {
	case result := <-c.fetches.DoChan("", func() (any, error) { return c.fetch() }):
		return result.Val.(string), result.Err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (c *Client) fetch() (string, error) {
	if token := c.current(); token != "" {
		return token, nil // Another fetch has just ended.
	}
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	token, err := c.config.Token(context.WithValue(ctx, oauth2.HTTPClient, backend.HTTPClient(false)))
	if err != nil {
		return "", err
	}
	if !httpguts.ValidHeaderFieldValue(token.AccessToken) {
		return "", errors.New("the token cannot stand in a header")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.token, c.renewAt = token.AccessToken, time.Time{}
	if !token.Expiry.IsZero() {
		c.renewAt = token.Expiry.Add(-min(renewalMargin, time.Until(token.Expiry)/2))
	}
	c.fetched = c.fetched.with(c.token)
	return c.token, nil
}
