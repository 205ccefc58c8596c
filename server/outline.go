package server

import (
	"bytes"
	"strconv"
)

// maxTopBytes is how much of a request's top level is kept in search of its id.
const maxTopBytes = 4 << 10

// An outline is what a scan of a request keeps. Its size is bounded, whatever the request's.
type outline struct {
	// top is the top level of the JSON text, with the containers in it emptied.
	top []byte
	// text is the JSON text with each call's arguments replaced by their index in
	// arguments. It stops growing once it is longer than smallBytes.
	text      []byte
	arguments []span
	deepest   int
	// batchSize counts the messages of a batch, and is zero for anything else.
	batchSize int

	offset, depth                  int
	inString, escaped, inArguments bool
}

// A span is a range of a request's bytes.
type span struct{ start, end int }

// scan reads the next part of the request.
func (o *outline) scan(p []byte) {
	for len(p) > 0 {
		if o.inArguments && (o.inString || o.depth > o.paramsDepth()) {
			p = p[o.skipValue(p):]
			continue
		}
		b := p[0]
		p = p[1:]
		depth, quoted := o.depth, o.inString
		o.track(b)
		if min(depth, o.depth) <= 1 && len(o.top) < maxTopBytes {
			o.top = append(o.top, b)
		}
		inParams := !quoted && depth == o.paramsDepth()
		if o.inArguments && inParams && (b == ',' || b == '}') {
			o.inArguments = false
			o.arguments[len(o.arguments)-1].end = o.offset
		}
		o.offset++
		if o.inArguments || len(o.text) > smallBytes {
			continue
		}
		if inParams && b == ':' && o.afterArgumentsKey() {
			o.text = strconv.AppendInt(append(o.text, b), int64(len(o.arguments)), 10)
			o.arguments = append(o.arguments, span{o.offset, o.offset})
			o.inArguments = true
		} else {
			o.text = append(o.text, b)
		}
	}
}

// skipValue passes over the inside of a call's arguments, and returns how many bytes
// of p belong to them. It is track made quick, since even a request that is refused
// must be read to its end, and that must leave time for the others.
func (o *outline) skipValue(p []byte) int {
	depth, deepest, inString, floor := o.depth, o.deepest, o.inString, o.paramsDepth()
	n := 0
	if o.escaped {
		n = 1
	}
	for ; n < len(p) && (inString || depth > floor); n++ {
		switch b := p[n]; {
		case b == '"':
			inString = !inString
		case inString:
			if b == '\\' {
				n++
			}
		case b == '{' || b == '[':
			depth++
			deepest = max(deepest, depth)
		case b == '}' || b == ']':
			depth--
		}
	}
	o.escaped = n > len(p)
	n = min(n, len(p))
	o.depth, o.deepest, o.inString = depth, deepest, inString
	o.offset += n
	return n
}

// track follows the structure of the text through one byte.
func (o *outline) track(b byte) {
	switch {
	case o.escaped:
		o.escaped = false
	case o.inString:
		o.escaped, o.inString = b == '\\', b != '"'
	case b == '"':
		o.inString = true
	case b == '{' || b == '[':
		if b == '[' && o.deepest == 0 {
			o.batchSize = 1
		}
		o.depth++
		o.deepest = max(o.deepest, o.depth)
	case b == '}' || b == ']':
		o.depth--
	case b == ',' && o.depth == 1 && o.batchSize > 0:
		o.batchSize++
	}
}

func (o *outline) afterArgumentsKey() bool {
	return bytes.HasSuffix(bytes.TrimRight(o.text, " \t\r\n"), []byte(`"arguments"`))
}

// paramsDepth is the depth of the members of a message's params.
func (o *outline) paramsDepth() int {
	if o.batchSize > 0 {
		return 3
	}
	return 2
}
