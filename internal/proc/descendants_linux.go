package proc

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// maxSearches bounds the search for descendants that keep forking.
const maxSearches = 10

var (
	// searching is held while /proc is searched. Children that are killed meanwhile share the next search, so
	// a thousand timeouts at once do not read every process a thousand times.
	searching sync.Mutex

	doomedMu sync.Mutex
	doomed   []child
)

// killDescendants kills c and all that descends from it, in whatever group or session. A descendant is known
// by its group, by its parent, or, as an orphan, by c's marker in its environment.
func killDescendants(c child) {
	_ = syscall.Kill(-c.pid, syscall.SIGSTOP) // It must do no more work while it waits for the search.
	doomedMu.Lock()
	doomed = append(doomed, c)
	doomedMu.Unlock()

	searching.Lock()
	defer searching.Unlock()
	doomedMu.Lock()
	children := doomed
	doomed = nil
	doomedMu.Unlock()
	if len(children) == 0 || !procShowsOurPIDs() {
		return
	}
	for pid := range stopDescendants(children) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// procShowsOurPIDs is false where /proc is missing, or was mounted for another PID namespace.
func procShowsOurPIDs() bool {
	self, _ := os.Readlink("/proc/self")
	return self == strconv.Itoa(os.Getpid())
}

// stopDescendants stops the processes that it returns. Were they killed one by one, a script could see its
// command end and go on to the next, and an orphan would lose the parent by which it is known.
func stopDescendants(children []child) map[int]bool {
	groups, markers := map[int]bool{}, map[string]bool{}
	for _, c := range children {
		groups[c.pid], markers[c.marker()] = true, true
	}
	stopped := map[int]bool{}
	for range maxSearches {
		var found []int
		childrenOf := map[int][]int{}
		for pid, p := range processesSinceOurStart() {
			childrenOf[p.parent] = append(childrenOf[p.parent], pid)
			if stopped[pid] || groups[p.group] || hasMarker(pid, markers) {
				found = append(found, pid)
			}
		}
		before := len(stopped)
		for i := 0; i < len(found); i++ {
			pid := found[i]
			_ = syscall.Kill(pid, syscall.SIGSTOP)
			stopped[pid] = true
			found = append(found, childrenOf[pid]...)
			delete(childrenOf, pid)
		}
		if len(stopped) == before {
			break
		}
	}
	return stopped
}

// processesSinceOurStart leaves out this process and older ones, which cannot descend from a child.
func processesSinceOurStart() map[int]processStat {
	self, err := readStat("self")
	if err != nil {
		return nil
	}
	processes := map[int]processStat{}
	entries, _ := os.ReadDir("/proc") // After an error, the entries that were read still count.
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		p, err := readStat(entry.Name())
		if err == nil && p.started >= self.started {
			processes[pid] = p
		}
	}
	return processes
}

func hasMarker(pid int, markers map[string]bool) bool {
	environment, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ") // It may be gone, or another user's.
	for entry := range strings.SplitSeq(string(environment), "\x00") {
		if markers[entry] {
			return true
		}
	}
	return false
}
