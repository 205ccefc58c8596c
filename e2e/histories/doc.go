// Package histories plays seeded random histories of agents and reviewers on several executors that
// share a store, and has a model that shares no code with them judge what ran:
//
//   - No call starts unless its requirements are met for the very arguments that run.
//   - A vote, a use of a grant and an amount of a budget are each spent at most once.
//   - Nothing that an agent sends creates, widens or extends any of them.
//
// The clock is fake, and every step in the store is delayed at random, so that steps overtake one
// another. For a longer run, or one history:
//
//	go test ./e2e/histories -v -histories 2000
//	go test ./e2e/histories -run 'TestHistories/seed_7$' -histories 8
package histories
