package redact_test

import (
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/internal/redact"
)

func TestValues(t *testing.T) {
	hide := redact.Values([]string{`p@ss "w/rd"<`, "abcd", "abcdefgh", "", "é😀\n1", "\xff\xfe]"})
	for text, want := range map[string]string{
		`is p@ss "w/rd"<.`:                                   "is #.",
		`?k=p%40ss+%22w%2Frd%22%3C&a=1`:                      "?k=#&a=1",
		`/p@ss%20%22w%2Frd%22%3C/`:                           "/#/",
		`{"k":"p@ss \"w/rd\"<"}`:                             `{"k":"#"}`,
		`{"k":"p@ss \"w/rd\"\u003c"}`:                        `{"k":"#"}`,
		`?k=p%40ss%20%22w/rd%22%3c`:                          "?k=#",
		`"{\"k\":\"p@ss \\\"w\\/rd\\\"<\"}"`:                 `"{\"k\":\"#\"}"`,
		`é😀\n1 \u00e9\ud83d\ude00\n1 %C3%A9%F0%9F%98%80%0A1`: "# # #",
		"abcdefgh abcd abc":                                  "# # abc",
	} {
		if got := strings.ReplaceAll(hide(text), redact.Mask, "#"); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestKinds(t *testing.T) {
	const same = ""
	key := strings.Repeat("a1", 12)
	for _, c := range []struct{ kind, field, text, want string }{
		{"email", "", "write to billing+eu@mail.example.com.", "write to #."},
		{"email", "", "'büro@exämple.org', ops%40example.com", "'#', #"},
		{"email", "", "react@18.2.0 and @handle", same},

		{"card", "", "4111111111111111", "#"},
		{"card", "", "paid by 4111 1111 1111 1111 123 today", "paid by # 123 today"},
		{"card", "", "2025 5555-5555-5555-4444, 3782 822463 10005.", "2025 #, #."},
		{"card", "", "2026 5555-5555-5555-4444 has two readings", "# has two readings"},
		{"card", "", "4111111111111111 5555555555554444", "# #"},
		{"card", "", "4111111111111112 fails the checksum", same},
		{"card", "", "1700000000004 is a time and 0.4111111111111111 a fraction", same},

		{"secret", "api_key", "anything", "#"},
		{"secret", "key", "colour", same},
		{"secret", "next_page_token", "abc", same},
		{"secret", "", "use sk-" + key + " or ghp_" + key, "use # or #"},
		{"secret", "", "Authorization: Bearer abc", "Authorization: #"},
		{"secret", "", "sent bearer " + key, "sent bearer #"},
		{"secret", "", "postgres://app:p@ss@db/x", "postgres://app:#@db/x"},
		{
			"secret", "", `DB_PASSWORD=open&a=1 {"token": "two words", "n": 1}`,
			`DB_PASSWORD=#&a=1 {"token": "#", "n": 1}`,
		},
		{"secret", "", "a\n-----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY-----\nb", "a\n#\nb"},
		{"secret", "", "cut: -----BEGIN PRIVATE KEY-----\nMII", "cut: #"},
		{"secret", "", "max_tokens: 100, at http://host:80/a@b, the risk-free-rate-of-return", same},
	} {
		if c.want == same {
			c.want = c.text
		}
		if got := strings.ReplaceAll(redact.Kinds[c.kind](c.field, c.text), redact.Mask, "#"); got != c.want {
			t.Errorf("%s of %q: got %q, want %q", c.kind, c.text, got, c.want)
		}
	}
}

func TestSecretName(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "API_KEY apiKey X-Api-Key PGPASSWORD Authorization GITHUB_TOKEN client_secret DB_PASS TOKEN_2",
		false: "TOKEN_URL max_tokens PWD SSH_AUTH_SOCK author keyboard KEY_FILE PROJECT_KEY Idempotency-Key HOST",
	} {
		for name := range strings.FieldsSeq(names) {
			if redact.SecretName(name) != want {
				t.Errorf("SecretName(%q) is not %v", name, want)
			}
		}
	}
}
