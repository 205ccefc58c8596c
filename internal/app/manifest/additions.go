package manifest

// Additions are what the program that starts a server says besides its manifest, or in place of one.
type Additions struct {
	// Name is that of the manifest if there is no file.
	Name string `json:"name"`
	// Confirm has a rule's `confirm` for each glob.
	Confirm []AddedRule `json:"confirm"`
	// Inbox adds the inbox, and Decides the program itself as a port. Either takes the place of the
	// manifest's command or webhook.
	Inbox   bool `json:"inbox"`
	Decides bool `json:"decides"`
}

// An AddedRule has the calls of some tools confirmed.
type AddedRule struct {
	Tools string `json:"tools"`
	When  string `json:"when"`
}

// addedLine is the line of everything that comes from [Additions].
const addedLine = -1

// AddedNode is the place for a mistake in what the starting program has added.
func AddedNode() *Node { return &Node{line: addedLine} }

func addedText(text string) *Node { return &Node{line: addedLine, kind: scalar, text: text} }

// add reads the additions as if the manifest had them.
func (p *Parser) add(a Additions) {
	for _, added := range a.Confirm {
		rule := &Node{line: addedLine, kind: mapping}
		rule.add(addedText("tools"), addedText(added.Tools))
		rule.add(addedText("confirm"), addedText(added.When))
		p.m.Rules = append(p.m.Rules, p.rule(rule))
	}
	if a.Inbox || a.Decides {
		approval := &p.m.Approval
		approval.Command, approval.Webhook = nil, nil
		approval.Inbox = approval.Inbox || a.Inbox
	}
}
