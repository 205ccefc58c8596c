package redact_test

import (
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/internal/redact"
)

var knownSecrets = []string{"QQ1 QQ2 QQ3", "QQ4\nQQ5\"QQ6", "QQQQQQQQQQQQ7\nQQQQQQQQQQQQ8"}

func keepWhole(t *testing.T) (hide func(string) string) {
	redact.KeepWhole(knownSecrets)
	t.Cleanup(func() { redact.KeepWhole(nil) })
	return redact.Values(knownSecrets)
}

// Every secret here has a Q or a 1 in each of its parts, and nothing else has.
func TestNoCutLeavesPartOfASecret(t *testing.T) {
	hide := keepWhole(t)
	text := "é " + strings.Join(knownSecrets, " and ") + ` "QQ4\nQQ5\"QQ6" password: "Q Q Q" ` +
		`then 4111 1111 1111 1111, ` +
		"QQ@QQ.com db://app:QQQ@db\n-----BEGIN PRIVATE KEY-----\nQQ\nQQ\n-----END PRIVATE KEY-----\n" +
		"Bearer Q1Q1Q1Q1Q1Q1Q1Q1Q1 end"
	for most := range len(text) + 1 {
		for _, part := range []string{redact.Head(text, most), redact.Tail(text, most)} {
			if got := allKinds("", hide(part)); strings.ContainsAny(got, "Q1") || len(part) > most {
				t.Errorf("a cut to %d bytes leaves %q", most, got)
			}
			if len(part) < most-64 {
				t.Errorf("a cut to %d bytes leaves only %q", most, part)
			}
		}
	}
}

func TestAStreamSplitsNoSecret(t *testing.T) {
	hide := keepWhole(t)
	text := strings.Join(knownSecrets, ", ") + " ends in QQ"
	for size := 1; size <= len(text); size++ {
		var out strings.Builder
		stream := redact.NewStream(redact.Writer(&out, hide))
		for i := 0; i < len(text); i += size {
			_, _ = stream.Write([]byte(text[i:min(len(text), i+size)]))
		}
		stream.Flush()
		if out.String() != "[redacted], [redacted], [redacted] ends in QQ" {
			t.Errorf("writes of %d bytes give %q", size, &out)
		}
	}
}

func TestTheLinesOfASecretAreMaskedApart(t *testing.T) {
	got := redact.Values(knownSecrets)("1: QQQQQQQQQQQQ7\r\n2: QQQQQQQQQQQQ8")
	if got != "1: [redacted]\r\n2: [redacted]" {
		t.Errorf("got %q", got)
	}
}

// BenchmarkAwkwardText shows whether redaction is linear: both sizes of a text should have the same MB/s.
func BenchmarkAwkwardText(b *testing.B) {
	hide := redact.Values(knownSecrets)
	for _, unit := range []string{
		"plain words ", "token=token=", "token=f(", `password="`, "a", "a@", "a@b.", "4111 ", "://a:", `QQ4\`, "sk-",
		"eyJaaaaaaaa-", "-----BEGIN PRIVATE KEY-----", "git@a.bc,", "bearer ", "x_key=",
	} {
		for name, size := range map[string]int{"64K": 64 << 10, "512K": 512 << 10} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(unit+name, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					allKinds("", hide(text))
				}
			})
		}
	}
}
