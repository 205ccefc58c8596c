package console

import (
	"cmp"
	"context"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

// screen returns the size of the terminal that the console prints to, or zeros if it is none.
func (c *Console) screen() (columns, rows int) {
	if out, isFile := c.Out.(*os.File); isFile {
		columns, rows, _ = term.GetSize(int(out.Fd()))
	}
	return columns, rows
}

func (c *Console) hasColour() bool {
	_, rows := c.screen()
	return rows > 0 && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// overflows reports whether text, and a prompt after it, would scroll off the terminal.
func (c *Console) overflows(text string) bool {
	columns, rows := c.screen()
	if columns == 0 || rows == 0 {
		return false
	}
	for line := range strings.Lines(text) {
		rows -= 1 + (utf8.RuneCountInString(line)-1)/columns
	}
	return rows < 2
}

// page prints text, through the user's pager if it is too long for the terminal.
func (c *Console) page(ctx context.Context, text string) error {
	if !c.overflows(text) {
		return c.print(text)
	}
	pager := userCommand(ctx, cmp.Or(strings.TrimSpace(os.Getenv("PAGER")), "less"))
	pager.Stdin, pager.Stdout = strings.NewReader(text), c.Out
	// As git does: show colours, and leave the text on the screen.
	pager.Env = append(os.Environ(), "LESS="+cmp.Or(os.Getenv("LESS"), "FRX"))
	if pager.Run() != nil && ctx.Err() == nil { // There may be no pager, and the text must be seen.
		return c.print(text)
	}
	return nil
}
