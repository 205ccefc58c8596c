package oauth

import (
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/redact"
)

const (
	// rememberedTokens is how many of the latest tokens are masked. An API may show those of earlier requests.
	rememberedTokens = 8
	// shortestToken is the least that is masked. Masking less would garble results, and hide little.
	shortestToken = 6
	// longestEscape is the most bytes in which one character of a token is spelt, as in \\u002f.
	longestEscape = 8
)

// A tokenMask hides fetched tokens. Unlike a manifest's secrets they are not known at the start, so they are
// masked as a response is read, before any of it can be cut, logged or shown.
type tokenMask struct {
	tokens []string
	hide   func(string) string
	// reach is the length of the longest spelling of a token.
	reach int
}

// with returns a mask that also hides token.
func (m tokenMask) with(token string) tokenMask {
	if len(token) < shortestToken || slices.Contains(m.tokens, token) {
		return m
	}
	kept := m.tokens[max(0, len(m.tokens)+1-rememberedTokens):]
	tokens := slices.Concat(kept, []string{token})
	return tokenMask{tokens: tokens, hide: redact.Values(tokens), reach: max(m.reach, longestEscape*len(token))}
}

func (m tokenMask) apply(resp *http.Response) {
	if m.hide == nil {
		return
	}
	resp.Status = m.hide(resp.Status)
	for _, values := range resp.Header {
		for i, value := range values {
			values[i] = m.hide(value)
		}
	}
	resp.Body = &maskedBody{ReadCloser: resp.Body, mask: m, buffer: make([]byte, 32<<10)}
}

// A maskedBody holds back an end that may be the beginning of a token, until the rest has come. It never holds
// back a whole line, so a stream's events are not delayed.
type maskedBody struct {
	io.ReadCloser
	mask        tokenMask
	buffer      []byte
	ready, held string
	err         error
}

func (b *maskedBody) Read(p []byte) (int, error) {
	for b.ready == "" && b.err == nil {
		b.fill()
	}
	if b.ready == "" {
		return 0, b.err
	}
	n := copy(p, b.ready)
	b.ready = b.ready[n:]
	return n, nil
}

func (b *maskedBody) fill() {
	var n int
	n, b.err = b.ReadCloser.Read(b.buffer)
	text := b.mask.hide(b.held + string(b.buffer[:n]))
	end := len(text)
	// What is held when a body breaks off is dropped, as it may be most of a token.
	if b.err != io.EOF { //nolint:errorlint // A reader returns io.EOF itself.
		end = max(len(text)-b.mask.reach, strings.LastIndexAny(text, "\r\n")+1)
	}
	b.ready, b.held = text[:end], text[end:]
}
