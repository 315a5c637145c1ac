package fence

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// Grants, reports and jobs are written as lines, each a key and its values quoted as
// in Go, between a first line that gives the version and a last that says "end".
// Paths need not be UTF-8, which rules JSON out.
const (
	firstLine = "pawl-fence 1\n"
	lastLine  = "end\n"
)

// maxText bounds a grant, a report or a job.
const maxText = 8 << 20

type encoder struct{ text []byte }

func encode(body func(*encoder)) []byte {
	e := encoder{text: append(make([]byte, 0, 256), firstLine...)}
	body(&e)
	return append(e.text, lastLine...)
}

// line writes a key with its values, unless it has none.
func (e *encoder) line(key string, values ...string) {
	if len(values) == 0 {
		return
	}
	e.text = append(e.text, key...)
	for _, v := range values {
		e.text = appendQuoted(append(e.text, ' '), v)
	}
	e.text = append(e.text, '\n')
}

// mark writes a key that is there only if it is set.
func (e *encoder) mark(key string, set bool) {
	if set {
		e.line(key, flag(set))
	}
}

// appendQuoted is [strconv.AppendQuote], at a tenth of the cost for text that needs no escape.
func appendQuoted(text []byte, value string) []byte {
	for _, c := range []byte(value) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			return strconv.AppendQuote(text, value)
		}
	}
	return append(append(append(text, '"'), value...), '"')
}

// decode hands each line to take, which reports whether it understood it.
func decode(data []byte, take func(key string, values []string) bool) error {
	body, ok := strings.CutPrefix(string(data), firstLine)
	if !ok {
		return errors.New("it was written by another version of Pawl")
	}
	if body, ok = strings.CutSuffix(body, lastLine); !ok || len(data) > maxText {
		return errors.New("it is cut short, or too long")
	}
	for line := range strings.Lines(body) {
		key, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		values, err := unquoteAll(rest)
		if err != nil || len(values) == 0 || !take(key, values) {
			return fmt.Errorf("its line %.40q is damaged", line)
		}
	}
	return nil
}

func unquoteAll(text string) (values []string, err error) {
	for text != "" {
		quoted, err := strconv.QuotedPrefix(text)
		if err != nil {
			return nil, err
		}
		value, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
		values = append(values, value)
		text = strings.TrimPrefix(text[len(quoted):], " ")
	}
	return values, nil
}

// A list is a field that one line holds whole.
type list struct {
	key    string
	values *[]string
}

func (g *Grant) lists() [13]list {
	return [...]list{
		{"readable", &g.Readable}, {"writable", &g.Writable}, {"hosts", &g.Hosts}, {"works", &g.Works},
		{"names", &g.Names}, {"changes", &g.Changes}, {"removes", &g.Removes}, {"trees", &g.Trees},
		{"shows", &g.Shows}, {"reaches", &g.Reaches}, {"programs", &g.Programs}, {"handed", &g.Handed},
		{"installs", &g.Installs},
	}
}

func flag(b bool) string { return strconv.FormatBool(b) }

func (g *Grant) write(e *encoder) {
	e.line("grant", g.Project, string(g.Mode), flag(g.Signals), flag(g.Online), flag(g.Watched))
	e.mark("unchecked", g.Unchecked)
	for _, l := range g.lists() {
		e.line(l.key, *l.values...)
	}
	for _, s := range g.Stops {
		e.line("stop", append([]string{s.ID, string(s.Action), flag(s.Denies)}, s.Globs...)...)
		e.line("except", s.Excepts...)
	}
	for _, l := range g.Loans {
		e.line("loan", append([]string{string(l.Kind)}, l.Globs...)...)
		e.line("to", l.Programs...)
	}
}

func (g *Grant) take(key string, v []string) bool {
	switch {
	case key == "grant" && len(v) == 5:
		g.Project, g.Mode = v[0], Mode(v[1])
		g.Signals, g.Online, g.Watched = v[2] == "true", v[3] == "true", v[4] == "true"
		return g.Mode == Ordinary || g.Mode == Looking || g.Mode == Tight || g.Mode == Off
	case key == "unchecked":
		g.Unchecked = true
	case key == "stop" && len(v) >= 3:
		g.Stops = append(g.Stops, Stop{ID: v[0], Action: Action(v[1]), Denies: v[2] == "true", Globs: v[3:]})
	case key == "except" && len(g.Stops) > 0:
		g.Stops[len(g.Stops)-1].Excepts = v
	case key == "loan":
		g.Loans = append(g.Loans, Loan{Kind: LoanKind(v[0]), Globs: v[1:]})
	case key == "to" && len(g.Loans) > 0:
		g.Loans[len(g.Loans)-1].Programs = v
	default:
		for _, l := range g.lists() {
			if l.key == key {
				*l.values = v
				return true
			}
		}
		return false
	}
	return true
}

// Encode returns the report as it is stored.
func (r *Report) Encode() []byte {
	return encode(func(e *encoder) {
		e.line("held", r.Held)
		for _, b := range r.Blocks {
			e.line("block", string(b.Action), b.Target, b.Scope, b.Why, flag(b.Sealed))
			e.mark("tolerated", b.Tolerated)
		}
	})
}

// DecodeReport reads what [Report.Encode] wrote.
func DecodeReport(data []byte) (r Report, err error) {
	err = decode(data, func(key string, v []string) bool {
		switch {
		case key == "held":
			r.Held = v[0]
		case key == "block" && len(v) == 5:
			r.Add(Block{Action: Action(v[0]), Target: v[1], Scope: v[2], Why: v[3], Sealed: v[4] == "true"})
		case key == "tolerated" && len(r.Blocks) > 0:
			r.Blocks[len(r.Blocks)-1].Tolerated = true
		default:
			return false
		}
		return true
	})
	return r, err
}

// A Job is a command, with all that is needed to fence it.
type Job struct {
	Grant
	// Argv is the command. Its first word is the path of a program.
	Argv []string
	// Home is the person's home directory, and State is Pawl's state directory.
	Home, State string
	// ReportFile is where the report goes.
	ReportFile string
}

// Encode returns the job as it is handed from one process to the next.
func (j *Job) Encode() []byte {
	return encode(func(e *encoder) {
		e.line("job", append([]string{j.Home, j.State, j.ReportFile}, j.Argv...)...)
		j.write(e)
	})
}

// DecodeJob reads what [Job.Encode] wrote.
func DecodeJob(data []byte) (*Job, error) {
	j := new(Job)
	err := decode(data, func(key string, v []string) bool {
		if key != "job" || len(v) < 3 {
			return j.take(key, v)
		}
		j.Home, j.State, j.ReportFile, j.Argv = v[0], v[1], v[2], v[3:]
		return true
	})
	return j, err
}

// Send writes a message, such as a job, so that [Receive] can tell where it ends.
func Send(w io.Writer, message []byte) error {
	_, err := w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(message))), message...))
	return err
}

// Receive reads one message that [Send] wrote.
func Receive(r io.Reader) ([]byte, error) {
	var header [4]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(header[:])
	if size > maxText {
		return nil, fmt.Errorf("a message is over %d MB", maxText>>20)
	}
	message := make([]byte, size)
	_, err := io.ReadFull(r, message)
	return message, err
}
