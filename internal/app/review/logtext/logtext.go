// Package logtext writes the call log for a terminal, a spreadsheet or a program.
package logtext

import (
	"github.com/mcptools/mcp-tools/internal/app/review/visible"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/store"
)

// A Format writes entries as text.
type Format struct {
	Header string
	// None takes the header's place if there are no entries.
	None string
	Line func(store.Entry) (string, error)
}

// Formats has each format under its name.
var Formats = map[string]Format{
	"table": {Header: tableHeader, None: "No entries.\n", Line: tableLine},
	"csv":   {Header: csvHeader(), None: csvHeader(), Line: csvLine},
	"json":  {Line: jsonLine},
}

func jsonLine(e store.Entry) (string, error) {
	data, err := plainjson.Marshal(e)
	return visible.JSON(data) + "\n", err
}
