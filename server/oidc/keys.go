package oidc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"

	"github.com/mcptools/mcp-tools/server"
)

const (
	// keysFreshFor bounds how long a key is trusted after its provider withdrew it.
	keysFreshFor = 5 * time.Minute
	// fetchPause keeps forged tokens from flooding the provider.
	fetchPause = time.Second
	// fetchTimeout leaves time to answer before an agent gives up.
	fetchTimeout = 5 * time.Second
	// recheckWait is how long a token with a known key waits to hear that the key
	// was withdrawn. The wait comes on top of the call's own.
	recheckWait  = time.Second
	maxKeysBytes = 1 << 20
)

// A keyring has a provider's keys. The key set of go-oidc would trust a withdrawn
// key for ever, and ask the provider again for every forged token.
type keyring struct {
	issuer string
	client *http.Client

	mu   sync.Mutex
	keys []jose.JSONWebKey
	// fetched is when keys were read, and tried when the latest fetch ended.
	fetched, tried time.Time
	// outage is why the latest fetch failed. The keys outlast it.
	outage error
	// fetching, unless nil, is closed when the fetch under way ends.
	fetching chan struct{}
}

// verify returns the payload of a token that one of the provider's keys has signed.
func (k *keyring) verify(ctx context.Context, token *jose.JSONWebSignature) ([]byte, error) {
	keys, stale, outage := k.snapshot()
	payload, known := verifyWith(token, keys)
	var timeout <-chan time.Time
	switch {
	case known && !stale:
		return payload, nil
	case known && outage != nil:
		k.refresh()
		return payload, nil
	case known:
		timeout = time.After(recheckWait)
	}
	select {
	case <-k.refresh():
	case <-timeout:
		return payload, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("%w: %w", server.ErrAuthUnavailable, ctx.Err())
	}
	keys, _, outage = k.snapshot()
	if payload, ok := verifyWith(token, keys); ok {
		return payload, nil
	}
	if outage != nil {
		return nil, fmt.Errorf("%w: %w", server.ErrAuthUnavailable, outage)
	}
	return nil, errors.New("the token is signed by none of the provider's keys")
}

func verifyWith(token *jose.JSONWebSignature, keys []jose.JSONWebKey) (payload []byte, ok bool) {
	id := token.Signatures[0].Header.KeyID
	for _, key := range keys {
		if id == "" || id == key.KeyID {
			if payload, err := token.Verify(key); err == nil {
				return payload, true
			}
		}
	}
	return nil, false
}

func (k *keyring) snapshot() (keys []jose.JSONWebKey, stale bool, outage error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.keys, time.Since(k.fetched) > keysFreshFor, k.outage
}

// refresh starts a fetch, or joins the one under way.
func (k *keyring) refresh() <-chan struct{} {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.fetching != nil {
		return k.fetching
	}
	k.fetching = make(chan struct{})
	time.AfterFunc(time.Until(k.tried.Add(fetchPause)), func() {
		keys, err := k.fetch()
		k.mu.Lock()
		defer k.mu.Unlock()
		k.tried, k.outage = time.Now(), err
		if err == nil {
			k.keys, k.fetched = keys, k.tried
		}
		close(k.fetching)
		k.fetching = nil
	})
	return k.fetching
}

// fetch asks each time where the keys are, since that may change too.
func (k *keyring) fetch() ([]jose.JSONWebKey, error) {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, k.client), k.issuer)
	if err != nil {
		return nil, err
	}
	var discovery struct {
		KeysURL string `json:"jwks_uri"`
	}
	if err := provider.Claims(&discovery); err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, discovery.KeysURL, nil)
	if err != nil {
		return nil, err
	}
	resp, err := k.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", discovery.KeysURL, resp.Status)
	}
	return decodeKeys(io.LimitReader(resp.Body, maxKeysBytes))
}

// decodeKeys skips keys that it cannot use, as RFC 7517 asks.
func decodeKeys(body io.Reader) ([]jose.JSONWebKey, error) {
	var set struct{ Keys []json.RawMessage }
	if err := json.NewDecoder(body).Decode(&set); err != nil || set.Keys == nil {
		return nil, errors.Join(errors.New("the provider's keys are not a JWK set"), err)
	}
	var keys []jose.JSONWebKey
	for _, raw := range set.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(raw) == nil && key.IsPublic() && key.Use != "enc" {
			keys = append(keys, key)
		}
	}
	return keys, nil
}
