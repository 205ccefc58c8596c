package utf8text

import (
	"fmt"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	for saved, want := range map[string]string{
		"ö\r\n":                    "ö\r\n <nil>",
		"\uFEFFö":                  "ö <nil>",
		"\xff\xfe\xf6\x00":         "ö <nil>",
		"\xfe\xff\xd8\x3d\xdc\xe6": "📦 <nil>",
		"12345":                    "12345 <nil>",
		"123456":                   "12345 the text is too long",
		"a\n\xf6":                  " line 2 is not UTF-8 text",
		"\uFEFF\xf6":               " line 1 is not UTF-8 text",
		"a\x00b\x00":               " line 1 is not UTF-8 text",
	} {
		text, err := Read(strings.NewReader(saved), 5)
		if got := fmt.Sprintf("%s %v", text, err); got != want {
			t.Errorf("%q gives %q, want %q", saved, got, want)
		}
	}
}
