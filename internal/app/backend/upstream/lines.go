package upstream

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// edgeSize is enough of a line's start or end to hold a response's id.
const edgeSize = 256

// readLine returns the next line. Of one over maxMessage, it returns only the
// start and the end, so that the lines after it can still be read.
func readLine(r *bufio.Reader) (line []byte, tooLong bool, err error) {
	for {
		piece, err := r.ReadSlice('\n')
		line = append(line, piece...)
		tooLong = tooLong || len(line) > maxMessage
		if tooLong {
			line = edges(line)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, tooLong, err
		}
	}
}

func edges(line []byte) []byte {
	if len(line) <= 2*edgeSize {
		return line
	}
	return slices.Concat(line[:edgeSize], line[len(line)-edgeSize:])
}

// decodeMessage returns the message in text. For a response that cannot be read, that is its call's failure.
func decodeMessage(text []byte, tooLong bool) (jsonrpc.Message, error) {
	problem := fmt.Errorf("it is over %d MiB", maxMessage>>20)
	if !tooLong {
		msg, err := jsonrpc.DecodeMessage(bytes.TrimSpace(text))
		if err == nil {
			return msg, nil
		}
		// The decoder quotes a piece of the text, which may be a piece of a secret.
		problem = errors.New("it is not JSON-RPC")
	}
	if id, ok := responseID(text); ok {
		return &jsonrpc.Response{ID: id, Error: fmt.Errorf("the answer cannot be read: %w", problem)}, nil
	}
	return nil, problem
}

// A response has three members, so its id comes before or after the large one.
const (
	versionMember = `\s*"jsonrpc"\s*:\s*"2\.0"\s*`
	idMember      = `\s*"id"\s*:\s*(\d{1,15})\s*`
	responseStart = `^\s*\{(?:` + versionMember + `,)?`
	outcomeKey    = `\s*"(?:result|error)"\s*:`
)

var responseShapes = []*regexp.Regexp{
	regexp.MustCompile(responseStart + idMember + `,(?:` + versionMember + `,)?` + outcomeKey),
	regexp.MustCompile(responseStart + outcomeKey + `(?s:.*),` + idMember + `(?:,` + versionMember + `)?\}\s*$`),
}

// responseID finds which call a line answers, when the line cannot be decoded.
func responseID(line []byte) (jsonrpc.ID, bool) {
	for _, shape := range responseShapes {
		match := shape.FindSubmatch(edges(line))
		if match == nil {
			continue
		}
		number, _ := strconv.ParseFloat(string(match[1]), 64) // It is at most 15 digits.
		id, err := jsonrpc.MakeID(number)
		return id, err == nil
	}
	return jsonrpc.ID{}, false
}
