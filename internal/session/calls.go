package session

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
)

// Calls gives ids to the calls of a client that sends none.
//
// The same payload arrives twice both when one call reaches two registrations
// of the hook and when the model makes two identical calls. So each
// registration counts for itself: its nth sight of a payload is call n.
//
// The lines of the journal are:
//
//	saw CALL EVENT           a registration saw a call announced
//	ran CALL ID "CONTEXT"    the call was not refused
//	not CALL ID              it was refused
//	end CALL REGISTRATION    a registration saw its result
//
// A journal that cannot be used gives fresh ids: calls may then count twice,
// but never go uncounted.
type Calls struct {
	journal      journal
	registration string
}

// callWindow is how far back a call is looked for: some hundreds of calls.
const callWindow = 64 << 10

// Calls returns the session's calls as one registration of the hook sees them.
func (s Session) Calls(registration string) Calls {
	return Calls{s.journal(callsFolder), digest(registration)}
}

// Announce returns the id of a call that is about to be judged. The moment is
// any text that is the same for every hook that one event reaches; calls made
// together may share it too.
func (c Calls) Announce(tool, input, moment string) string {
	call, moment := digest(tool, input), digest(moment)
	line := "saw " + call + " " + moment + c.registration + "\n"
	sightings := strings.Count(c.appendAndRead(line), line)
	if sightings == 0 {
		return freshID()
	}
	return "pawl_" + digest(call, moment, strconv.Itoa(sightings))
}

// Admit notes that a call may run with this input. The context is kept for its result.
func (c Calls) Admit(tool, input, id, context string) {
	c.journal.append("ran " + digest(tool, input) + " " + id + " " + strconv.Quote(context) + "\n")
}

// Refuse notes that a call was denied.
func (c Calls) Refuse(tool, input, id string) {
	c.journal.append("not " + digest(tool, input) + " " + id + "\n")
}

// Finish returns the id and the context of the oldest such call that has no result
// yet. If every admitted one has, the result belongs to the latest that was refused.
func (c Calls) Finish(tool, input string) (id, context string) {
	call := digest(tool, input)
	admitted, ended := "ran "+call+" ", "end "+call+" "+c.registration+"\n"
	var calls []string // "ID CONTEXT", each once
	var answered int   // how many of them have a result
	var latest string  // the call that the latest result belongs to
	var refused string
	for line := range strings.Lines(c.appendAndRead(ended)) {
		if id, ok := strings.CutPrefix(line, "not "+call+" "); ok {
			refused = strings.TrimSpace(id)
		}
		entry, isAdmission := strings.CutPrefix(line, admitted)
		switch {
		case isAdmission && !slices.Contains(calls, entry):
			calls = append(calls, entry)
		case line == ended && answered < len(calls):
			latest = calls[answered]
			answered++
		case line == ended:
			latest = ""
		}
	}
	id, quoted, ok := strings.Cut(strings.TrimSpace(latest), " ")
	if !ok {
		return cmp.Or(refused, freshID()), ""
	}
	context, _ = strconv.Unquote(quoted) // a torn line has none
	return id, context
}

// appendAndRead adds a line, and returns the recent journal up to and including it.
func (c Calls) appendAndRead(line string) string {
	return c.journal.read(c.journal.append(line), callWindow)
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:10])
}

func freshID() string { return "pawl_" + rand.Text() }
