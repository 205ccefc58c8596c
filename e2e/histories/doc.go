// Package histories is the simulator. It plays seeded random histories of agents and reviewers on several real
// executors that share a store, among reloads, edits, votes, grants, budgets and rechecks. The clock is fake.
//
// Any step in the store may be slow or refused, lose its commit or the answer to it, or be where its server
// freezes or is killed. The store itself may lose power, and with that every commit that was not durable.
// A model that shares no code with the product then judges what happened:
//
//   - No effect lacks its approvals, for the very arguments, destination and preview with which it ran.
//   - No effect happens twice, even for an agent that retries through every fault.
//   - No answer denies an effect that happened, or claims one that did not.
//   - No limit, budget or grant is passed.
//   - The log verifies, and has every effect.
//   - Every call ends once the faults stop.
//
// A failure prints its seed, and the command that plays it again. For a longer run:
//
//	go test ./e2e/histories -v -histories 5000
package histories
