package executor

// needs is what a call must have before its tool starts.
type needs struct {
	approval bool
}

// authorize works out what the prepared call needs. A rule that fails asks for approval.
func (c *call) authorize() needs {
	if c.plan.Confirm == nil {
		return needs{}
	}
	asks := true
	err := protect(func() error {
		asks = c.plan.Confirm(c.Call)
		return nil
	})
	if err != nil {
		c.e.logger.Error("a confirm rule failed, so the call needs approval",
			"tool", c.Tool, "error", c.clean(err.Error()))
	}
	return needs{approval: asks}
}
