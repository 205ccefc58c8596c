package upstream

import (
	"bufio"
	"bytes"
	"io"
	"mime"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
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
				e.receiveEvents(resp.Body)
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

// receiveEvents passes on the messages in a stream of server-sent events.
func (e *endpoint) receiveEvents(stream io.Reader) {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxMessage)
	var data []byte
	for lines.Scan() && len(data) <= maxMessage {
		if value, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:")); isData {
			data = append(data, value...)
		}
		if len(lines.Bytes()) > 0 {
			continue
		}
		if msg, err := jsonrpc.DecodeMessage(data); err == nil {
			e.receive(msg)
		}
		data = nil
	}
}
