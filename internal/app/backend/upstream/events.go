package upstream

import (
	"bufio"
	"bytes"
	"io"
	"mime"
	"net/http"
)

// listen holds open the stream on which a server sends what answers no request,
// until the endpoint closes or the server refuses the stream. It calls missed
// whenever a notification may have been lost.
//
// go-sdk opens this stream only for a connection that made the handshake itself.
func (e *endpoint) listen(missed func()) {
	for retry := firstRetry; ; retry = min(2*retry, slowestRetry) {
		req := &http.Request{Method: http.MethodGet, Header: http.Header{"Accept": {"text/event-stream"}}}
		resp, err := (&carrier{endpoint: e}).RoundTrip(req.WithContext(e.open))
		if err == nil {
			missed()
			if isEventStream(resp) {
				retry = firstRetry
				e.receiveEvents(newEventReader(resp.Body))
			}
			_ = resp.Body.Close()
			// A conflict means that the server has yet to notice the end of the last stream.
			temporary := resp.StatusCode/100 == 5 || resp.StatusCode == http.StatusConflict
			if !isEventStream(resp) && !temporary {
				return
			}
		}
		if !pause(e.open, retry) {
			return
		}
	}
}

func isEventStream(resp *http.Response) bool {
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	return resp.StatusCode/100 == 2 && mediaType == "text/event-stream"
}

// receiveEvents passes on the messages in a stream, until it ends. A response that
// cannot be read becomes the failure of its call alone.
func (b *inbox) receiveEvents(events eventReader) {
	for {
		next, err := events.next()
		if err != nil {
			return
		}
		if next.name != "" && next.name != "message" {
			continue
		}
		if msg, _ := decodeMessage(next.data, next.tooLong); msg != nil {
			b.receive(msg)
		}
	}
}

// An event is a server-sent event. If it is tooLong, data has only its start and its end.
type event struct {
	name    string
	data    []byte
	tooLong bool
}

type eventReader struct{ lines *bufio.Reader }

func newEventReader(stream io.Reader) eventReader {
	return eventReader{bufio.NewReaderSize(stream, 64<<10)}
}

// next returns the next event that has data.
func (r eventReader) next() (e event, _ error) {
	for {
		line, tooLong, err := readLine(r.lines)
		if err != nil {
			return event{}, err
		}
		line = bytes.TrimRight(line, "\r\n")
		field, value, _ := bytes.Cut(line, []byte(":"))
		switch {
		case len(line) == 0 && e.data != nil:
			return e, nil
		case len(line) == 0:
			e = event{}
		case string(field) == "event":
			e.name = string(bytes.TrimSpace(value))
		case string(field) == "data":
			e.data = append(append(e.data, value...), '\n')
			e.tooLong = e.tooLong || tooLong || len(e.data) > maxMessage
			if e.tooLong {
				e.data = edges(e.data)
			}
		}
	}
}
