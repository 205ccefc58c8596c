package manifest

// AsJSON returns the whole manifest as JSON.
func (m *Manifest) AsJSON() []byte { return (&Parser{report: m.report}).json(m.Node) }
