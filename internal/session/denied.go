package session

import "strings"

// Denials remembers which of a session's calls were denied, and whether one of
// them has run all the same.
//
// The lines of the journal are:
//
//	deny CALL    the call was denied
//	pass CALL    a call with the same id was let through since
//	alarm        a denied call ran
//	calm         the person has taken a turn since
//
// A session in which nothing was denied has no journal.
type Denials struct {
	journal journal
	lines   string // the recent ones, as they were when first read
}

// denialWindow is how far back a denial is looked for: some thousands of them.
const denialWindow = 64 << 10

// Denials reads the session's denials.
func (s Session) Denials() Denials {
	j := s.journal(deniedFolder)
	return Denials{j, j.read(wholeJournal, denialWindow)}
}

// Note keeps the latest verdict on a call.
func (d Denials) Note(callID string, denied bool) {
	switch {
	case callID == "" || denied == d.Has(callID):
	case denied:
		d.journal.append("deny " + digest(callID) + "\n")
	default:
		d.journal.append("pass " + digest(callID) + "\n")
	}
}

// Has reports whether the latest verdict on a call was a denial.
func (d Denials) Has(callID string) bool {
	return d.lines != "" && d.follows("deny "+digest(callID)+"\n", "pass "+digest(callID)+"\n")
}

// RaiseAlarm notes that a denied call has run.
func (d Denials) RaiseAlarm() { d.journal.append("alarm\n") }

// Alarmed reports whether an alarm was raised and has not been cleared.
func (d Denials) Alarmed() bool { return d.follows("alarm\n", "calm\n") }

// ClearAlarm ends an alarm, if there is one.
func (d Denials) ClearAlarm() {
	if d.Alarmed() {
		d.journal.append("calm\n")
	}
}

// follows reports whether a line is there, with no line of the other kind after it.
func (d Denials) follows(line, other string) bool {
	return strings.LastIndex(d.lines, line) > strings.LastIndex(d.lines, other)
}
