// Package redact removes sensitive text from what leaves the process: values
// known to be secret ([Values]), and text that looks like a certain kind of
// data ([Kinds]).
package redact

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// Mask stands in for what was removed.
const Mask = "[redacted]"

// Values returns a function that masks each secret, as it is and as it would
// be escaped in a URL, in JSON or in a log line.
func Values(secrets []string) func(string) string {
	var forms []string
	for _, secret := range secrets {
		if secret != "" {
			forms = append(forms, spellings(secret)...)
		}
	}
	if len(forms) == 0 {
		return func(text string) string { return text }
	}
	// The longest goes first, or a secret that begins another would leave the other's end behind.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, form := range slices.Compact(forms) {
		pairs = append(pairs, form, Mask)
	}
	return strings.NewReplacer(pairs...).Replace
}

func spellings(secret string) []string {
	unquote := func(s string) string { return s[1 : len(s)-1] }
	plain := unquote(string(plainjson.Quote(secret)))
	htmlSafe, _ := json.Marshal(secret) // A string always marshals.
	query := url.QueryEscape(secret)
	return []string{
		secret,
		query,
		strings.ReplaceAll(query, "+", "%20"),
		url.PathEscape(secret),
		url.User(secret).String(),
		plain,
		strings.ReplaceAll(plain, "/", `\/`),
		unquote(string(htmlSafe)),
		unquote(strconv.Quote(secret)),
	}
}
