package sqlstore

import (
	"database/sql"
	"math"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

const (
	format1Log = "mcp_tools_log_format1"
	// A batch of the migration ends at whichever of these it reaches first.
	migrationRows  = 2000
	migrationBytes = 4 << 20
)

// chainFormat1Log moves the entries of format 1 into the chain, a batch at a time.
func chainFormat1Log(t *transaction) error {
	var total, highest int64
	err := t.tx.QueryRowContext(t.ctx, "SELECT count(*), coalesce(max(seq), 0) FROM "+format1Log).Scan(&total, &highest)
	if err != nil {
		return err
	}
	head, err := t.head()
	if err != nil {
		return err
	}
	// Format 1 left gaps, in which a removed entry could not be named. They are closed towards the end, so
	// the newest entries keep their numbers, and a program that follows the log by number misses nothing.
	head.Cut.Seq = max(0, highest-total)
	head.Last = head.Cut
	for done, after := int64(0), int64(math.MinInt64); done < total; {
		t.db.progress(done, total)
		batch, err := t.takeFormat1Batch(after)
		if err != nil {
			return err
		}
		if len(batch) == 0 {
			break
		}
		if err := t.insertEntries(&head, batch); err != nil {
			return err
		}
		after = batch[len(batch)-1].Seq
		done += int64(len(batch))
	}
	if err := t.putHead(head); err != nil {
		return err
	}
	return t.exec("DROP TABLE " + format1Log)
}

// takeFormat1Batch deletes the next entries and returns them. SQLite then reuses their room.
func (t *transaction) takeFormat1Batch(after int64) ([]storage.Entry, error) {
	index, err := collect(t.ctx, t.tx,
		"SELECT seq, octet_length(body) FROM "+format1Log+" WHERE seq > $1 ORDER BY seq"+limit(migrationRows),
		[]any{after}, scanSize)
	if err != nil || len(index) == 0 {
		return nil, err
	}
	const inBatch = " WHERE seq > $1 AND seq <= $2"
	bounds := []any{after, index[storage.Fit(index, migrationBytes)-1].Seq}
	batch, err := collect(t.ctx, t.tx, selectEntries(format1Log, false)+inBatch+" ORDER BY seq", bounds, scanEntry)
	if err != nil {
		return nil, err
	}
	for i := range batch {
		batch[i].Keep = calls.LogRetention
	}
	return batch, t.exec("DELETE FROM "+format1Log+inBatch, bounds...)
}

func scanSize(rows *sql.Rows) (e storage.Entry, err error) {
	err = rows.Scan(&e.Seq, &e.Size)
	return e, err
}
