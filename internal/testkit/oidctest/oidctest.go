// Package oidctest is an identity provider for tests: discovery, keys and signed tokens.
package oidctest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// Audience is that of a token whose claims name no other.
const Audience = "mcp-tools"

// Claims are added to a token's own. A nil value removes one.
type Claims map[string]any

// A Provider is the [http.Handler] of an issuer. It has one key at a time.
type Provider struct {
	// Issuer is the address at which the provider is served.
	Issuer string
	// Down makes every request fail.
	Down atomic.Bool
	// Fetches counts the requests for keys.
	Fetches atomic.Int32

	t   testing.TB
	key atomic.Pointer[jose.JSONWebKey]
}

// New returns a provider with a fresh key.
func New(t testing.TB, issuer string) *Provider {
	p := &Provider{Issuer: issuer, t: t}
	p.Rotate()
	return p
}

// Rotate withdraws the key, and publishes another.
func (p *Provider) Rotate() {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		p.t.Fatal(err)
	}
	p.key.Store(&jose.JSONWebKey{Key: key, KeyID: rand.Text(), Use: "sig"})
}

// Token returns a token for the subject "sam", good for an hour.
func (p *Provider) Token(extra Claims) string {
	claims := map[string]any{"iss": p.Issuer, "aud": Audience, "sub": "sam", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, extra)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: p.key.Load()}, nil)
	if err != nil {
		p.t.Fatal(err)
	}
	token, err := jwt.Signed(signer).Claims(claims).Serialize()
	if err != nil {
		p.t.Fatal(err)
	}
	return token
}

func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	switch {
	case p.Down.Load():
		http.Error(w, "down for maintenance", http.StatusBadGateway)
	case r.URL.Path == "/.well-known/openid-configuration":
		_ = json.NewEncoder(w).Encode(map[string]string{"issuer": p.Issuer, "jwks_uri": p.Issuer + "/keys"})
	case r.URL.Path == "/keys":
		p.Fetches.Add(1)
		unusable := map[string]string{"kty": "of the future"}
		_ = json.NewEncoder(w).Encode(map[string][]any{"keys": {unusable, p.key.Load().Public()}})
	default:
		http.NotFound(w, r)
	}
}
