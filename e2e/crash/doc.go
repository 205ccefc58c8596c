// Package crash tests the built binary's guarantees while its processes are
// killed and its store fails. The tests run on Linux.
//
// For a longer run of the race, or another one:
//
//	go test ./e2e/crash -v -run TestKills -rounds 200 -seed 7
package crash
