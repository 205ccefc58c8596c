package schema_test

import (
	"fmt"
	"testing"
)

func TestFormatsTakeWhatToolsTake(t *testing.T) {
	for format, c := range map[string]struct{ valid, invalid []string }{
		"date-time": {
			[]string{
				"2030-01-31T09:30:00Z", "2030-01-31T09:30:00.123456", "2030-01-31 09:30", "2030-01-31T09:30:00+0530",
			},
			[]string{
				"tomorrow", "2030-01-31", "2030-02-30T09:30:00", "2030-01-31T24:30", "2030-01-31T09:30:61",
				"2030-01-31T09:30+25:00",
			},
		},
		"time": {
			[]string{"09:30:00+01:00", "09:30:00", "09:30"},
			[]string{"9:30", "09:60", "09:30 pm", "09:30\n"},
		},
		"duration": {
			[]string{"P1DT2H", "PT0.5S", "-P1D"},
			[]string{"1h", "P", "PT.5S", "P1.5DT2H"},
		},
		"email": {
			[]string{"a+b@example.com", "jörg@bücher.example"},
			[]string{"jörg", "a b@example.com", "a@b\u00a0c"},
		},
		"hostname": {
			[]string{"example.com.", "_sip._tcp.example.com", "bücher.example"},
			[]string{"a..b", "a/b", "-a"},
		},
		"uri": {
			[]string{"https://example.com/a b?q=ü", "https://example.com/100%", "urn:isbn:1"},
			[]string{"example.com", "100%", "http://a b/"},
		},
		"uri-template": {
			[]string{"https://{region}.example.com/{id}{?q}"},
			[]string{"https://example.com/{id"},
		},
	} {
		s := compile(t, param(fmt.Sprintf(`{"type":"string","format":%q}`, format)))
		for _, text := range c.valid {
			send := fmt.Sprintf(`{"v":%q}`, text)
			if got, err := s.Prepare([]byte(send)); string(got.JSON) != send {
				t.Errorf("%s: %s became %s (%v)", format, send, got.JSON, err)
			}
		}
		for _, text := range c.invalid {
			if _, err := s.Prepare(fmt.Appendf(nil, `{"v":%q}`, text)); err == nil {
				t.Errorf("%s: took %q", format, text)
			}
		}
	}
}
