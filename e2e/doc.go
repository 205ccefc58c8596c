// Package e2e tests the project as a whole: its import rules, its container
// image and, in Python, the built binary under real CAMEL agents.
package e2e
