package ledger

import (
	"encoding/json"
	"fmt"

	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/internal/storage"
)

// body is the stored form of a call. Its JSON names are part of the store's format.
type body struct {
	*Call
	Books *books `json:"books"`
}

// decode returns the call in row as it stands at the time the row was read.
func decode(row storage.Call) (*Call, error) {
	c := &Call{}
	if err := json.Unmarshal(row.Body, &body{c, &c.books}); err != nil {
		return nil, fmt.Errorf("the record of request %s is damaged: %w", row.ID, err)
	}
	row.Body = nil
	c.row, c.ReadAt = row, row.ReadAt.UTC()
	c.settle()
	c.syncRow()
	return c, nil
}

// first decodes the first row of a query's answer.
func first(rows []storage.Call, err error) (*Call, error) {
	switch {
	case err != nil:
		return nil, err
	case len(rows) == 0:
		return nil, ErrNotFound
	}
	return decode(rows[0])
}

// syncRow copies to the call's row what queries need to see.
func (c *Call) syncRow() {
	row := &c.row
	row.ID, row.Scope, row.Caller, row.State = c.ID, c.Name, c.Caller, string(c.State)
	row.ReadAt, row.ExpiresAt, row.KeepUntil = c.ReadAt, c.ExpiresAt, c.ExpiresAt.Add(c.books.Keep)
	if row.Reviewed {
		row.KeepUntil = c.ExpiresAt.Add(RequestRetention)
	}
}

// put writes the call, and logs the steps that it has taken.
func put(tx storage.Tx, c *Call) (err error) {
	c.syncRow()
	row := c.row
	if row.Body, err = plainjson.Marshal(body{c, &c.books}); err != nil {
		return err
	}
	entries, err := encodeEntries(c.trail)
	if err != nil {
		return err
	}
	c.trail = nil
	if err := tx.PutCall(row); err != nil || len(entries) == 0 {
		return err
	}
	return tx.Append(entries)
}
