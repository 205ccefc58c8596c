package jsoncut

import (
	"bytes"
	"iter"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A child is an item of an array or a member of an object. Its value is at [start:end] of its parent.
type child struct {
	index int
	// key is a member's name, and nil for an item.
	key        *string
	start, end int
	// previousEnd is where the child before it ends, or the opening bracket.
	previousEnd int
}

func (c child) size() int { return c.end - c.start }

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func (c child) path(parent string) string {
	if c.key == nil {
		return parent + "/" + strconv.Itoa(c.index)
	}
	return parent + "/" + pointerEscapes.Replace(*c.key)
}

// children yields nothing for a value that is neither an array nor an object.
func children(value []byte) iter.Seq[child] {
	return func(yield func(child) bool) {
		// From a bytes.Buffer, the decoder reads in place.
		decoder := jsontext.NewDecoder(bytes.NewBuffer(value),
			jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		opening, _ := decoder.ReadToken()
		isObject := opening.Kind() == '{'
		for index := 0; ; index++ {
			c := child{index: index, previousEnd: int(decoder.InputOffset())}
			if isObject {
				key, err := decoder.ReadToken()
				if err != nil || key.Kind() != '"' {
					return
				}
				c.key = new(key.String())
			}
			raw, err := decoder.ReadValue()
			if err != nil {
				return // The value is valid, so this is its end.
			}
			c.end = int(decoder.InputOffset())
			c.start = c.end - len(raw)
			if !yield(c) {
				return
			}
		}
	}
}
