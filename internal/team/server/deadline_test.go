package server

import (
	"testing"
	"time"
)

func TestEachDecisionGetsNearlyAllOfItsTime(t *testing.T) {
	var d deadlines
	for range 4 {
		before := time.Now()
		end, _ := d.next().Deadline()
		if end.Sub(before) < judgeLimit-2*deadlineGrain || time.Until(end) > judgeLimit {
			t.Errorf("a decision got %v", end.Sub(before))
		}
		time.Sleep(deadlineGrain)
	}
}
