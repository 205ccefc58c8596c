package retryafter_test

import (
	"math"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptools/mcp-tools/internal/retryafter"
)

func TestRead(t *testing.T) {
	const longest = time.Duration(math.MaxInt64)
	// A bubble's clock starts at midnight on 1 January 2000.
	synctest.Test(t, func(t *testing.T) {
		for _, tt := range []struct {
			value, date string
			want        time.Duration
		}{
			{"", "", 0},
			{"0", "", 0},
			{" 120 ", "", 2 * time.Minute},
			{"-5", "", 0},
			{"soon", "", 0},
			{"9223372037", "", longest.Truncate(time.Second)},
			{"99999999999999999999999", "", longest.Truncate(time.Second)},
			{"Sat, 01 Jan 2000 00:00:30 GMT", "", 30 * time.Second},
			{"Saturday, 01-Jan-00 00:00:30 GMT", "", 30 * time.Second},
			{"Sat Jan  1 00:00:30 2000", "today", 30 * time.Second},
			{"Fri, 31 Dec 1999 23:00:00 GMT", "", 0},
			{"Fri, 31 Dec 1999 23:00:10 GMT", "Fri, 31 Dec 1999 23:00:00 GMT", 10 * time.Second},
			{"Fri, 31 Dec 9999 23:59:59 GMT", "", longest},
		} {
			got := retryafter.Read(http.Header{"Retry-After": {tt.value}, "Date": {tt.date}})
			if got != tt.want {
				t.Errorf("Retry-After %q with Date %q is %s, want %s", tt.value, tt.date, got, tt.want)
			}
		}
	})
}
