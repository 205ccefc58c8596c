package main

import (
	"context"
	"errors"

	"github.com/mcptools/mcp-tools/internal/app/backend/parent"
	"github.com/mcptools/mcp-tools/internal/app/review/console"
)

// connectParent opens the channel that --parent names, if it does. The context ends with the parent.
func (a *app) connectParent(ctx context.Context, descriptors []uint) (context.Context, error) {
	switch len(descriptors) {
	case 0:
		return ctx, nil
	case 2:
	default:
		return nil, usageError(errors.New("--parent takes two descriptors: to read, and to write"))
	}
	in, out := parent.Inherit(descriptors[0], descriptors[1])
	program, err := parent.Connect(in, out, console.Question)
	if err != nil {
		return nil, err
	}
	a.parent = program
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		<-program.Ended()
	}()
	return ctx, nil
}
