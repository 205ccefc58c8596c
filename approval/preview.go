package approval

// A Preview shows what a call would do to the world as it is. The server makes it, and no model sees it.
// It may still quote a model's text, or that of any file or row.
type Preview struct {
	Format  PreviewFormat `json:"format"`
	Content string        `json:"content"`
	// Error, unless empty, says why there is no content.
	Error string `json:"error,omitempty"`
	// Truncated says that Content is only a part. JSON is cut between items, and stays JSON.
	Truncated bool `json:"truncated,omitempty"`
	// Recheck says that the call starts only if the preview is then still the same.
	Recheck bool `json:"recheck,omitempty"`
}

// A PreviewFormat says how to read a preview's content.
type PreviewFormat string

// The formats.
const (
	// DiffFormat is a unified diff.
	DiffFormat PreviewFormat = "diff"
	// TableFormat is a JSON array with an object for each row.
	TableFormat PreviewFormat = "table"
	JSONFormat  PreviewFormat = "json"
	TextFormat  PreviewFormat = "text"
)
