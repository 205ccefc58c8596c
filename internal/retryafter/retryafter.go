// Package retryafter reads the HTTP header Retry-After.
package retryafter

import (
	"errors"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Read returns how long a response asks its client to wait. That is zero if the header is missing,
// malformed, or names a time that has passed. It may be centuries, so the caller must bound it.
func Read(header http.Header) time.Duration {
	value := strings.TrimSpace(header.Get("Retry-After"))
	seconds, err := strconv.ParseUint(value, 10, 64)
	if err == nil || errors.Is(err, strconv.ErrRange) {
		const mostSeconds = uint64(math.MaxInt64 / time.Second)
		return time.Duration(min(seconds, mostSeconds)) * time.Second
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// The date is by the server's clock, which need not agree with ours.
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(0, until.Sub(now))
}
