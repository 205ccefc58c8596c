package pattern

import (
	"strings"
	"testing"
)

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		source, matches, misses string
		portable                bool
	}{
		{`^[a-z0-9_-]{1,8}$`, "a-b", "a b", true},
		{`^(?:\d+|x)\.\w*?$`, "12.", "y.", true},
		{`^[\u00e0-\u00ff]\x41$`, "éA", "eA", true},
		{`^\S+[\s]$`, "a\u00a0", "\u00a0 ", true},
		{`^[(?=]+$`, "(?=", "a", true},
		{`^a$`, "a", "a\n", true},
		{`^(?!tmp)[a-z]+$`, "oak", "tmpx", false},
		{`^(?!tmp)[a-z]+$`, "oak", "oak\n", false},
		{`^(?!x)\p{Lu}$`, "Ä", "ä", false},
		{`^(a|b)\1$`, "aa", "ab", false},
		{`^\p{Script=Greek}$`, "α", "a", false},
		{`^\u{1F600}$`, "😀", "a", false},
		{`^(?<n>a)\z`, "a", "ab", false},
		{`^(?P<n>a)(?!b)`, "ac", "ab", false},
		{`^[\w-.]+$`, "a-.", " ", false},
		{`^[\s-.]+$`, " -.", "a", false},
		{`^[[:alpha:]]$`, "a", "1", false},
		{`a(?i)b`, "aB", "Ab", false},
		{`^a{,2}$`, "aa", "aaa", false},
		{`^(?P<n>a|b)(?P=n)$`, "bb", "ab", false},
		{`^\d++[++]\++$`, "12+++", "12+", false},
		{`\Aa\Z`, "a", "a\n", false},
		{`\A(?!b)a\z`, "a", "ab", false},
		{`^[\ud83d\ude00-\ud83d\ude4f]$`, "😎", "a", false},
		{`^(\p{Extended_Pictographic}|\p{Emoji_Component})+$`, "👍🏽", "あ", false},
		{`^(?=.*\p{Emoji})[\p{Regional_Indicator}\P{Alphabetic}]+$`, "🇳🇴!", "🇳🇴a", false},
		{`^(?!\p{White_Space})\p{Uppercase_Letter}\p{sc=Greek}$`, "Äα", "äα", false},
		{`^(?!x)[\w-.]+\-\/$`, "a.-/", "x-/", false},
		{`^*a`, "a", "b", false},
		{`^[^]$`, "\n", "", false},
	} {
		p, err := Compile(c.source)
		if err != nil {
			t.Errorf("%s: %v", c.source, err)
			continue
		}
		matched, _ := p.Match(c.matches, func(int) bool { return true })
		wronglyMatched, _ := p.Match(c.misses, func(int) bool { return true })
		if !matched || wronglyMatched || p.Portable() != c.portable {
			t.Errorf("%s: matches %q = %v, %q = %v; portable = %v", c.source, c.matches, matched, c.misses,
				wronglyMatched, p.Portable())
		}
	}
}

func TestAMistakeIsQuotedAsWritten(t *testing.T) {
	for _, source := range []string{`\p{Emoji}(`, `\p{Colour}`, `\p{}`, `+a`} {
		if _, err := Compile(source); err == nil || !strings.Contains(err.Error(), "`"+source+"`") {
			t.Errorf("%s: %v", source, err)
		}
	}
}
