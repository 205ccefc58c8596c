package jsonvalue

import (
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"strings"
	"testing"
)

func TestCountMembers(t *testing.T) {
	text := `{"a,[":[` + strings.Repeat(`"\",]",[1,2],`, 50) + `1],"b":{"c":1}}],`
	if got := countMembers(text, 64); !reflect.DeepEqual(got, map[int]int{8: 101}) {
		t.Errorf("got %v", got)
	}
}

func TestParseSaysWhereWithoutQuoting(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":[1,secret]}`:    "[a 1] is not valid JSON: unexpected character at byte 8",
		`{"a":"secret`:        "[a] is not valid JSON: it ends too soon, at byte 12",
		`{"a":{"/":1,"/":2}}`: "[a /] is a duplicate key: give it once",
		`{[1]:2}`:             "[] is not valid JSON: unexpected character at byte 1",
		`[{"\udc00":1}]`:      "[0] is not valid Unicode: it has half of a surrogate pair",
		`["\ud800\u0041"]`:    "[0] is not valid Unicode: it has half of a surrogate pair",
		``:                    "[] is not valid JSON: it ends too soon, at byte 0",
	} {
		_, err := Parse([]byte(text), 64)
		if err == nil || fmt.Sprint(err.Path, " ", err.Message) != want {
			t.Errorf("%s: got %+v, want %s", text, err, want)
		}
	}
}

func FuzzParseAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		` {"a":[1.0,-0,2E+3,true,null],"":{}} `, `"\"\\\/\b\f\n\r\t\u0000\ud83d\ude00é"`,
		`{"b":{"z":1e2,"y":[{"d":0.10,"c":"\u0041"}]},"\u0061":-0,"😀":1,"ﬁ":100000000000000000000000}`, `{"a":1,"a":2}`,
		``, `01`, `1.`, `-`, `1e`, `[1,]`, `{"a":1,}`, `{a:1}`, `"\x"`, `"\u12"`, `"\`, "\"\n\"", `nul`, `[] []`,
		"1\x00",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := Parse([]byte(text), 64)
		canonical, canonicalErr := Canonicalize([]byte(text), 64)
		if (err == nil) != (canonicalErr == nil) || err == nil && string(canonical) != string(v.Canonical()) {
			t.Fatalf("%q is canonicalized as %s (%v), and parsed as %v (%v)", text, canonical, canonicalErr, v, err)
		}
		if err != nil {
			if json.Valid([]byte(text)) && strings.Contains(err.Message, "not valid JSON") {
				t.Fatalf("%q: %v", text, err)
			}
			return
		}
		for _, spelling := range []string{text, v.String()} {
			decoder := json.NewDecoder(strings.NewReader(spelling))
			decoder.UseNumber()
			var want any
			if !json.Valid([]byte(spelling)) || decoder.Decode(&want) != nil ||
				!reflect.DeepEqual(v.Native(nil), want) {
				t.Fatalf("%q is %#v, want %#v", spelling, v.Native(nil), want)
			}
		}
	})
}

func TestDecimalsAgreeWithFractions(t *testing.T) {
	numbers := strings.Fields(`0 -0.0 1 -1 0.01 0.1 0.25 0.3 1.5 -1.50 3 19.99 19.999
		100 1e2 12e-1 1e-30 7e30 -7e30 9007199254740993`)
	both := func(text string) (Decimal, *big.Rat) {
		r, _ := new(big.Rat).SetString(text)
		return (&Value{Kind: Number, Text: text}).Decimal(), r
	}
	for _, left := range numbers {
		a, x := both(left)
		if _, canonical := both(string(a.append(nil))); canonical.Cmp(x) != 0 || a.IsInteger() != x.IsInt() {
			t.Errorf("%s is written %s, integer = %v", left, a.append(nil), a.IsInteger())
		}
		for _, right := range numbers {
			b, y := both(right)
			if a.Compare(b) != x.Cmp(y) || y.Sign() > 0 && a.IsMultipleOf(b) != new(big.Rat).Quo(x, y).IsInt() {
				t.Errorf("%s and %s compare or divide wrongly", left, right)
			}
		}
	}
}
