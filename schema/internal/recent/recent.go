// Package recent remembers the results of work that was done lately, in bounded memory.
package recent

// capacity is enough for the values that repeat in real data, and takes under 1 MB.
const capacity = 4096

// Cache is a map that forgets everything when it is full. A nil Cache remembers nothing.
type Cache[K comparable, V any] map[K]V

// Put remembers a value.
func (c Cache[K, V]) Put(key K, value V) {
	if c == nil {
		return
	}
	if len(c) >= capacity {
		clear(c)
	}
	c[key] = value
}
