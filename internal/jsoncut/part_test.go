package jsoncut

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// merge puts a part into what earlier parts have given, at the places that its cuts name.
func merge(t *testing.T, earlier, part any, path string, cuts []Cut) any {
	from := 0
	for _, cut := range cuts {
		if cut.Path == path {
			from = cut.From
		}
	}
	switch part := part.(type) {
	case []any:
		items, _ := earlier.([]any)
		items = append([]any{}, items...)
		for i, item := range part {
			if from+i == len(items) {
				items = append(items, nil)
			}
			items[from+i] = merge(t, items[from+i], item, fmt.Sprint(path, "/", from+i), cuts)
		}
		return items
	case map[string]any:
		members, found := earlier.(map[string]any)
		if !found {
			members = map[string]any{}
		}
		for key, member := range part {
			members[key] = merge(t, members[key], member, path+"/"+pointerEscapes.Replace(key), cuts)
		}
		return members
	case string:
		text, _ := earlier.(string)
		if from > len(text) {
			t.Fatalf("bytes %d to %d of %s were skipped", len(text), from, path)
		}
		return text[:from] + part
	}
	return part
}

func TestThePartsAddUpToTheValue(t *testing.T) {
	long := `"` + strings.Repeat(`é\n\ud83d\ude00\"x`, 20) + `"`
	for _, value := range []string{
		sample, long, "[" + sample + "," + long + "," + sample + "]", `{"k":` + sample + `,"z":1}`,
		`{"\ud800":"\udc00","":` + long + `,"~":[` + long + `]}`,
		`{"a":` + long + `,"b":[` + long + `,1,2],"c":{"d":` + sample + `}}`,
	} {
		var whole any
		_ = json.Unmarshal([]byte(value), &whole)
		for most := 45; most <= len(value); most++ {
			var merged any
			for offset, more := 0, true; more; {
				part := PartAt([]byte(value), offset, most)
				var decoded any
				err := json.Unmarshal(part.Value, &decoded)
				if err != nil || len(part.Value) > most || part.More && part.Next <= offset {
					t.Fatalf("%d bytes at %d of %s: %s, then %d; %v", most, offset, value, part.Value, part.Next, err)
				}
				merged = merge(t, merged, decoded, "", part.Cuts)
				offset, more = part.Next, part.More
			}
			if !reflect.DeepEqual(merged, whole) {
				t.Fatalf("parts of %d bytes give\n%v\nfor\n%v", most, merged, whole)
			}
		}
	}
}

func TestAnyOffsetGivesJSON(t *testing.T) {
	for offset := range len(sample) {
		if part := PartAt([]byte(sample), offset, 50); !json.Valid(part.Value) {
			t.Errorf("at %d: %s", offset, part.Value)
		}
	}
}

func BenchmarkPartOf16MiB(b *testing.B) {
	rows := bytes.Repeat([]byte(`{"id":123456,"name":"a customer of ours"},`), 16<<20/42)
	value := fmt.Appendf(nil, `{"data":[%s{}]}`, rows)
	for b.Loop() {
		PartAt(value, len(value)/2, 64<<10)
	}
}
