package money

import (
	"testing"
	"time"
)

func TestEnd(t *testing.T) {
	for _, tt := range []struct {
		period           Period
		zone, from, want string
	}{
		{Day, "", "2027-01-31T23:59:59Z", "2027-02-01T00:00:00Z"},
		{Day, "UTC", "2027-02-01T00:00:00Z", "2027-02-02T00:00:00Z"},
		{Day, "America/New_York", "2027-03-14T00:00:00-05:00", "2027-03-15T00:00:00-04:00"},  // 23 hours
		{Day, "America/New_York", "2027-11-07T00:00:00-04:00", "2027-11-08T00:00:00-05:00"},  // 25 hours
		{Day, "America/Sao_Paulo", "2018-11-03T12:00:00-03:00", "2018-11-04T01:00:00-02:00"}, // midnight is skipped
		// the last hour is repeated
		{Day, "America/Sao_Paulo", "2018-02-17T23:30:00-02:00", "2018-02-18T00:00:00-03:00"},
		{Day, "America/Havana", "2023-11-04T12:00:00-04:00", "2023-11-05T00:00:00-04:00"}, // midnight is repeated
		{Day, "Pacific/Apia", "2011-12-29T12:00:00-10:00", "2011-12-31T00:00:00+14:00"},   // a day is skipped
		{Week, "Europe/Berlin", "2027-03-28T23:59:00+02:00", "2027-03-29T00:00:00+02:00"}, // a Sunday
		{Week, "Europe/Berlin", "2027-03-22T00:00:00+01:00", "2027-03-29T00:00:00+02:00"}, // a Monday
		{Month, "Australia/Sydney", "2027-12-31T13:30:00Z", "2028-02-01T00:00:00+11:00"},
		{Month, "Asia/Kathmandu", "2028-01-31T10:00:00+05:45", "2028-02-01T00:00:00+05:45"},
	} {
		from, _ := time.Parse(time.RFC3339, tt.from)
		if got, ends := (Window{Period: tt.period, Zone: tt.zone}).End(from); !ends ||
			got.Format(time.RFC3339) != tt.want {
			t.Errorf("the %s of %s in %s ends at %v, want %s", tt.period, tt.from, tt.zone, got, tt.want)
		}
	}
	for _, w := range []Window{{}, {Period: All}, {Period: Day, Zone: "Gone/Away"}} {
		if _, ends := w.End(time.Now()); ends {
			t.Errorf("%+v ends", w)
		}
	}
}

// Far ahead, zones go by rules and not by a table of changes.
func TestEachDayEndsWhereTheDateChanges(t *testing.T) {
	for _, name := range []string{"America/Santiago", "Asia/Beirut", "Australia/Lord_Howe", "Europe/London",
		"Africa/Casablanca"} {
		zone, err := LoadZone(name)
		if err != nil {
			t.Fatal(err)
		}
		for at := time.Date(2026, 1, 1, 0, 0, 0, 0, zone); at.Year() < 2046; {
			end, _ := Window{Period: Day, Zone: name}.End(at)
			if !end.After(at) || end.Day() == at.Day() || end.Add(-time.Second).Day() != at.Day() {
				t.Fatalf("the day of %v ends at %v", at, end)
			}
			at = end
		}
	}
}

func TestTimesAreNeverEarly(t *testing.T) {
	now := time.Now()
	for left, want := range map[time.Duration]string{
		48*time.Hour - time.Second: "48h", 48*time.Hour + time.Second: "48h1m", 7 * 24 * time.Hour: "7d",
		61 * time.Second: "2m", 1500 * time.Millisecond: "2s", -time.Second: "0s",
	} {
		if got := Until(now, now.Add(left)); got != want {
			t.Errorf("%v is %q, want %q", left, got, want)
		}
	}
	if got := WholeSecond(time.Unix(10, 1)); got.Unix() != 11 || !WholeSecond(time.Time{}).IsZero() {
		t.Errorf("got %v", got)
	}
}

func FuzzEnd(f *testing.F) {
	f.Add(int64(1_800_000_000), uint8(0))
	zones := []string{"America/Santiago", "Australia/Lord_Howe", "Pacific/Apia", "Africa/Casablanca", "UTC"}
	f.Fuzz(func(t *testing.T, seconds int64, choice uint8) {
		spent := time.Unix(seconds%(1<<33), 0)
		w := Window{Period: []Period{Day, Week, Month}[choice%3], Zone: zones[int(choice)%len(zones)]}
		if end, frees := w.End(spent); !frees || !end.After(spent) || end.Sub(spent) > 33*24*time.Hour {
			t.Errorf("%+v: what is spent at %v is freed at %v", w, spent, end)
		}
	})
}
