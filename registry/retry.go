package registry

import "time"

// MaxRetryAfter is the longest that the executor waits because of a [RetryAfter]. An error that
// asks for more ends the call at once.
const MaxRetryAfter = time.Minute

// A RetryError is an error after which the tool may be tried again. [RetryAfter] makes one.
type RetryError struct {
	Err error
	// After is the least time to wait first.
	After time.Duration
}

func (e *RetryError) Error() string { return e.Err.Error() }

// Unwrap returns Err.
func (e *RetryError) Unwrap() error { return e.Err }

// RetryAfter marks err as one that may pass, so that a tool with [Spec.Retries] is tried again, but
// not before wait. That holds even for an error of [Errorf]. Once the call is not tried again, it
// ends as it would have with err. RetryAfter returns nil if err is nil.
func RetryAfter(err error, wait time.Duration) error {
	if err == nil {
		return nil
	}
	return &RetryError{Err: err, After: wait}
}
