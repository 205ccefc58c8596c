package server

import (
	"io"

	"github.com/mcptools/mcp-tools/server/internal/tuning"
)

// TuneForStdio suits the whole process to serving one client, as `mcp-tools serve`
// does, and returns the standard input to give to [Server.ServeStdio]. Call it
// once, from main. A call then costs less than half the CPU time.
//
// It does what [TuneForHTTP] does, with half the memory. Where standard input is a
// Linux pipe it also runs Go code on one processor, unless GOMAXPROCS is set: set
// it if tools compute side by side.
func TuneForStdio() io.Reader { return tuning.Stdio() }

// TuneForHTTP suits the whole process to serving [Server.Handler], as `mcp-tools
// serve --http` does. Call it once, from main. A call then costs less than half
// the CPU time.
//
// Goroutines start with stacks large enough for a call. Unless GOGC is set, a small
// heap may grow by 32 MiB between collections, which is given back when the process
// falls idle; a larger heap is collected as usual. GOMEMLIMIT applies as ever.
func TuneForHTTP() { tuning.HTTP() }
