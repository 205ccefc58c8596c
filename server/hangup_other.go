//go:build !unix

package server

import (
	"context"
	"io"
)

// watchHangup cannot tell here: a client's death shows at the next write.
func watchHangup(context.Context, io.Writer, func()) {}
