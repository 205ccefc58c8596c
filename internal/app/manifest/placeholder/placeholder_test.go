package placeholder

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/internal/testkit/mutate"
)

func TestNames(t *testing.T) {
	for text, want := range map[string][]string{
		"":                       nil,
		"{{a}}/{{b-c}}{{a}}":     {"a", "b-c"},
		"{{größe}}":              {"größe"},
		`{"n":{{{n}}}}`:          {"n"},
		"{{.Names}} {{json .}}":  nil,
		"{{ a }} {{}} {{1}} {{a": nil,
	} {
		if got := Parse(text).Names(); !slices.Equal(got, want) {
			t.Errorf("%q has names %q, want %q", text, got, want)
		}
	}
}

func TestNeitherVariablesNorValuesBecomePlaceholders(t *testing.T) {
	template := Parse("$V/{{a}}").MapLiterals(strings.NewReplacer("$V", "{{b}}").Replace)
	got, ok := template.Split("?")[0].Fill(func(name string) (string, bool) {
		return "{{" + name + name + "}}", name == "a"
	})
	if want := "{{b}}/{{aa}}"; !ok || got != want {
		t.Errorf("filled as %q, %v; want %q", got, ok, want)
	}
}

func FuzzParse(f *testing.F) {
	mutate.AddCorpus(f, 3000, "", "a/{{b}}/c", "{{{a}}}}", "{{a}}{{b}}", "{{.Names}}", "\xff{{é}}/")
	f.Fuzz(func(t *testing.T, text string) {
		template := Parse(text)
		if got := template.String(); got != text {
			t.Fatalf("%q came back as %q", text, got)
		}
		var pieces []string
		for _, piece := range template.Split("/") {
			pieces = append(pieces, piece.String())
		}
		if want := strings.Split(text, "/"); !slices.Equal(pieces, want) {
			t.Fatalf("%q split into %q", text, pieces)
		}
		noValue := func(string) (string, bool) { return "", false }
		if _, ok := template.Fill(noValue); ok != (len(template.Names()) == 0) {
			t.Fatalf("%q was filled without values: %v", text, ok)
		}
	})
}
