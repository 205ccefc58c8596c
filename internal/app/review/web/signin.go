package web

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/mcptools/mcp-tools/server"
)

// This file signs a browser in at an identity provider, by the authorization code flow with PKCE. The
// server keeps nothing between the two steps, so any replica can take either.

// SignIn describes the page as a client of an identity provider.
type SignIn struct {
	Issuer, ClientID, ClientSecret string
	Scopes                         []string
	// Parameters are added to the authorization request, and a resource among them to the token request too.
	Parameters map[string]string
	// BaseURL returns what comes before /approvals for the browser that sent a request.
	BaseURL func(*http.Request) string
}

func (a *api) oauthConfig(ctx context.Context, r *http.Request) (*oauth2.Config, error) {
	s := a.SignIn
	if s == nil {
		return nil, refuse(http.StatusNotFound, "not-found", "this server has no identity provider to sign in at")
	}
	provider, err := oidc.NewProvider(ctx, s.Issuer)
	if err != nil {
		return nil, providerUnavailable(err)
	}
	return &oauth2.Config{
		ClientID: s.ClientID, ClientSecret: s.ClientSecret, Scopes: s.Scopes, Endpoint: provider.Endpoint(),
		RedirectURL: s.BaseURL(r) + "/approvals",
	}, nil
}

func providerUnavailable(cause error) error {
	return refuse(http.StatusServiceUnavailable, "auth-unavailable",
		"the identity provider cannot be reached; try again").because(cause)
}

func (a *api) signInMethods(context.Context, apiRequest) (any, error) {
	return map[string]bool{"provider": a.SignIn != nil}, nil
}

// startSignIn returns where to send the browser, and what it must keep until it is back.
func (a *api) startSignIn(ctx context.Context, x apiRequest) (any, error) {
	config, err := a.oauthConfig(ctx, x.Request)
	if err != nil {
		return nil, err
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)}
	for name, value := range a.SignIn.Parameters {
		options = append(options, oauth2.SetAuthURLParam(name, value))
	}
	return map[string]string{"url": config.AuthCodeURL(state, options...), "state": state, "verifier": verifier}, nil
}

// finishSignIn trades the code for a reviewer's token.
func (a *api) finishSignIn(ctx context.Context, x apiRequest) (any, error) {
	var body struct {
		Code     string `json:"code"`
		Verifier string `json:"verifier"`
	}
	if err := x.readBody(&body); err != nil {
		return nil, err
	}
	config, err := a.oauthConfig(ctx, x.Request)
	if err != nil {
		return nil, err
	}
	options := []oauth2.AuthCodeOption{oauth2.VerifierOption(body.Verifier)}
	if resource := a.SignIn.Parameters["resource"]; resource != "" {
		options = append(options, oauth2.SetAuthURLParam("resource", resource))
	}
	if config.ClientSecret == "" { // The library would try Basic first, and a code may be tried only once.
		config.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	issued, err := config.Exchange(ctx, body.Code, options...)
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refused.ErrorCode != "" {
		return nil, refuse(http.StatusUnauthorized, "unauthenticated",
			"the identity provider refused the sign-in (%.60s)", refused.ErrorCode).because(err)
	}
	if err != nil {
		return nil, providerUnavailable(err)
	}
	// Where access tokens are opaque, the ID token serves if the manifest's audience is the client's id.
	token := issued.AccessToken
	_, err = a.reviewerOf(ctx, token)
	if idToken, _ := issued.Extra("id_token").(string); err != nil && idToken != "" {
		if _, idErr := a.reviewerOf(ctx, idToken); idErr == nil || errors.Is(err, server.ErrUnknownToken) {
			token, err = idToken, idErr
		}
	}
	if err != nil {
		return nil, err
	}
	return map[string]string{"token": token}, nil
}
