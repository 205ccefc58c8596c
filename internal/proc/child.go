package proc

import (
	"crypto/rand"
	"fmt"
	"sync/atomic"
)

// markerVariable is in each child's environment, and so in that of its descendants, wherever they go.
const markerVariable = "MCP_TOOLS_CHILD"

var (
	// markerSuffix tells this process's children from those of another server.
	markerSuffix = rand.Text()
	lastSerial   atomic.Uint64
)

// A child identifies a started program and its descendants.
type child struct {
	// pid is also the id of its group.
	pid    int
	serial uint64
}

// marker returns the child's entry in the environment. The guardian's script spells it too.
func (c child) marker() string {
	return fmt.Sprintf("%s=%d.%s", markerVariable, c.serial, markerSuffix)
}
