package manifest

import "time"

// Log says what the call log holds, and for how long.
type Log struct {
	Arguments, Results bool
	Keep               time.Duration
	Strict             bool
}

func (p *Parser) log(n *Node) (l Log) {
	p.Object(n, "`log`", Keys{
		"arguments": Into(&l.Arguments, p.boolean),
		"results":   Into(&l.Results, p.boolean),
		"keep":      Into(&l.Keep, p.keep),
		"strict":    Into(&l.Strict, p.boolean),
	})
	return l
}

func (p *Parser) keep(n *Node) time.Duration {
	keep := p.Duration(n)
	if keep > 0 && keep < time.Hour {
		p.Warnf(n, "keep: %s deletes the log within the hour; m is for minutes, and six months are 183d", n.text)
	}
	return keep
}
