package jsoncut

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

const sample = `{"n":12345,"a/b":[{"s":"é\u00e9\n\"\\","t":[true,null,-1.5e3]},[],{},"last"],"o":{"x":"yyyyyyyyyyyy"}}`

func TestComplete(t *testing.T) {
	for beginning, want := range map[string]string{
		`{"data": [{"id":1}, {"id":2,"tags":["a"`: `{"data":[{"id":1}]}`,
		`[1,2,34`:             `[1,2]`,
		`[1,2,`:               `[1,2]`,
		`{"a":1,"b`:           `{"a":1}`,
		`{"a":1,"b":`:         `{"a":1}`,
		`{"a":{},"b": tr`:     `{"a":{}}`,
		`{"a":1,"b": "x\u00e`: `{"a":1,"b":"x"}`,
		`[{"b":"x\`:           `[{"b":"x"}]`,
		`["x`:                 `["x"]`,
		"{}\n{":               ``,
		`[INFO] started`:      ``,
		`[2024-01-01] up`:     ``,
		`"text`:               ``,
		`12`:                  ``,
		``:                    ``,
	} {
		if got := Complete([]byte(beginning)); string(got) != want {
			t.Errorf("%s gives %s, want %s", beginning, got, want)
		}
	}
	for end := 1; end < len(sample); end++ {
		if !json.Valid(Complete([]byte(sample[:end]))) {
			t.Errorf("%s gives no JSON", sample[:end])
		}
	}
}

// differences lists the cuts that lead from whole to part, as far as their sizes show.
func differences(t *testing.T, whole, part any, path string, found map[Cut]bool) {
	cut := Cut{Path: path}
	switch whole := whole.(type) {
	case []any:
		cut = Cut{Path: path, Unit: "items", Shown: len(part.([]any)), Total: len(whole)}
		for i, item := range part.([]any) {
			differences(t, whole[i], item, fmt.Sprint(path, "/", i), found)
		}
	case map[string]any:
		cut = Cut{Path: path, Unit: "members", Shown: len(part.(map[string]any)), Total: len(whole)}
		for key, member := range part.(map[string]any) {
			differences(t, whole[key], member, path+"/"+strings.ReplaceAll(key, "/", "~1"), found)
		}
	case string:
		cut = Cut{Path: path, Unit: "bytes", Shown: len(part.(string)), Total: len(whole)}
		if !strings.HasPrefix(whole, part.(string)) {
			t.Errorf("%q does not begin %q", part, whole)
		}
	default:
		if whole != part {
			t.Errorf("%v became %v", whole, part)
		}
	}
	if cut.Shown != cut.Total {
		found[cut] = true
	}
}

func TestShortenReportsExactlyWhatIsMissing(t *testing.T) {
	for _, value := range []string{sample, "[" + sample + "," + sample + "]", `{"k":` + sample + `,"z":1}`} {
		for most := 2; most <= len(value); most++ {
			short, cuts := Shorten([]byte(value), most)
			var whole, part any
			_ = json.Unmarshal([]byte(value), &whole)
			if err := json.Unmarshal(short, &part); err != nil || len(short) > most {
				t.Fatalf("in %d bytes: %s, %v", most, short, err)
			}
			want, got := map[Cut]bool{}, map[Cut]bool{}
			differences(t, whole, part, "", want)
			for _, cut := range cuts {
				got[cut] = Has(short, cut.Path)
			}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s has the cuts %v, want %v", short, got, want)
			}
		}
	}
}
