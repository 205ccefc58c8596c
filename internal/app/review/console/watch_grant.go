package console

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/review/access"
	"github.com/mcptools/mcp-tools/internal/app/review/offer"
	"github.com/mcptools/mcp-tools/internal/app/review/visible"
)

var errNothingChosen = errors.New("no offer was chosen")

// grant approves a request along with the offer that the reviewer chooses.
func (w *watcher) grant(ctx context.Context, call *access.Request, offers []offer.Offer) error {
	chosen, err := w.chooseOffer(ctx, call, offers)
	if err != nil {
		return err
	}
	lasts, err := w.chooseTime(ctx, call)
	if err != nil {
		return err
	}
	uses, err := w.chooseUses(ctx, call, chosen.Uses)
	if err != nil {
		return err
	}
	allow := &approval.Allowance{When: chosen.When, For: lasts, Uses: uses}
	return w.decide(ctx, call, approval.Decision{Approved: true, Allow: allow})
}

func (w *watcher) chooseOffer(ctx context.Context, call *access.Request, offers []offer.Offer) (offer.Offer, error) {
	w.say("Approve this call, and later calls of %s where:\n", visible.Text(call.Tool+by(call.Caller)))
	for i, o := range offers {
		w.say("  %d. %s\n", i+1, visible.Text(o.Sentence))
	}
	answer, err := w.ask(ctx, call, "Which number? Enter goes back. ")
	if err != nil {
		return offer.Offer{}, err
	}
	n, err := strconv.Atoi(answer)
	if err != nil || n < 1 || n > len(offers) {
		return offer.Offer{}, errNothingChosen
	}
	return offers[n-1], nil
}

func (w *watcher) chooseTime(ctx context.Context, call *access.Request) (time.Duration, error) {
	longest := call.ExpiresAt.Sub(call.CreatedAt).Round(time.Millisecond)
	prompt := fmt.Sprintf("For how long? [%s] ", formatWindow(min(approval.DefaultGrantTime, longest)))
	for {
		answer, err := w.ask(ctx, call, prompt)
		if err != nil || answer == "" {
			return 0, err
		}
		lasts, err := ParseGrantTime(answer)
		if err == nil && lasts <= longest {
			return lasts, nil
		}
		w.say("Give a length of time, such as 30m, of at most %s.\n", formatWindow(longest))
	}
}

func (w *watcher) chooseUses(ctx context.Context, call *access.Request, suggested int) (int, error) {
	for {
		answer, err := w.ask(ctx, call, fmt.Sprintf("For how many more calls? [%d] ", suggested))
		if err != nil || answer == "" {
			return suggested, err
		}
		uses, err := strconv.Atoi(answer)
		if err == nil && uses > 0 {
			return uses, nil
		}
		w.say("Give a whole number above zero.\n")
	}
}
