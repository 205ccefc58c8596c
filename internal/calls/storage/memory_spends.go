package storage

import (
	"sort"
	"time"
)

func (tx *memoryTx) FirstSpend(budget string, after time.Time) (Spend, error) {
	spends := tx.spends[budget]
	i := sort.Search(len(spends), func(i int) bool { return spends[i].Time.After(after) })
	if i == len(spends) {
		return Spend{}, nil
	}
	return spends[i], nil
}

func (tx *memoryTx) LastSpend(budget string) (Spend, error) {
	spends := tx.spends[budget]
	if len(spends) == 0 {
		return Spend{}, nil
	}
	return spends[len(spends)-1], nil
}

func (tx *memoryTx) AddSpend(budget string, s Spend) error {
	tx.spends[budget] = append(tx.spends[budget], s)
	return nil
}
