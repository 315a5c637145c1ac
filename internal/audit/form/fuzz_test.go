package form

import (
	"net/url"
	"testing"
	"time"
)

func FuzzParse(f *testing.F) {
	f.Add("kind=decision&verdict=deny,ask&since=7d&until=today&after=3&q=a+b&session_id=1")
	f.Add("since=2026-03-01+14:00&until=90m&outcome=stopped")
	now := time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, query string) {
		values, _ := url.ParseQuery(query)
		q, err := Parse(values, now)
		if err != nil {
			return
		}
		if again, err := Parse(Encode(q), now); err != nil || Encode(again).Encode() != Encode(q).Encode() {
			t.Errorf("%s came back as %s, %v", Encode(q).Encode(), Encode(again).Encode(), err)
		}
	})
}
