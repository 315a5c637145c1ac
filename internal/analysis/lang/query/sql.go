package query

import (
	"slices"
	"strings"
)

// maxNesting bounds statements inside statements, and conditions inside
// conditions. What lies deeper is taken to lose data.
const maxNesting = 32

// SQL returns the findings in text. Statements that a ROLLBACK undoes, and
// those on its own temporary tables, lose nothing and are left out.
func SQL(d Dialect, text string) []Finding {
	r := reader{dialect: d, begun: -1, temporary: map[string]bool{}}
	r.script(strings.TrimPrefix(text, "\ufeff"))
	return r.findings
}

// Composed returns the findings in the statements that the SELECTs of text put
// together, for when their rows are run in turn.
func Composed(d Dialect, text string) []Finding {
	r := reader{dialect: d, begun: -1, temporary: map[string]bool{}}
	for s := (scanner{dialect: d, src: text, lineStart: true}); s.src != ""; {
		if ts := s.statement(); ts.at(0).is("SELECT") {
			r.composed(ts)
		}
	}
	return r.findings
}

type reader struct {
	dialect   Dialect
	findings  []Finding
	begun     int // how many findings there were when the open transaction began, or -1
	temporary map[string]bool
	depth     int
}

func (r *reader) add(kind Kind, words ...string) {
	r.findings = append(r.findings, Finding{kind, strings.TrimSpace(strings.Join(words, " "))})
}

// lose records a loss in the table that ts names, unless it is temporary.
func (r *reader) lose(kind Kind, verb string, ts tokens) {
	if table := ts.objectName(); !r.temporary[strings.ToLower(table)] && !ts.at(0).is("#") {
		r.add(kind, verb, table)
	}
}

func (r *reader) script(text string) {
	var previous tokens
	for s := (scanner{dialect: r.dialect, src: text, lineStart: true}); s.src != ""; {
		ts := s.statement()
		if ts.at(0).kind == command && strings.HasPrefix(ts[0].text, `\gexec`) {
			r.composed(previous)
		}
		r.statement(ts)
		previous = ts
	}
}

// composed reads the statement that each row of a SELECT spells.
func (r *reader) composed(ts tokens) {
	columns, _, _ := ts.cut("FROM")
	r.dynamic(columns)
}

func (r *reader) statement(ts tokens) {
	r.depth++
	defer func() { r.depth-- }()
	switch {
	case len(ts) == 0:
		return
	case r.depth > maxNesting:
		r.add(Rewrites, "a statement nested too deeply to read")
		return
	case ts[0].kind == command:
		r.clientCommand(ts[0].text)
		return
	}
	r.fileFunctions(ts)
	switch rest := ts[1:]; strings.ToUpper(ts[0].text) {
	case "DROP":
		r.drop(rest)
	case "TRUNCATE":
		r.loseEach(Empties, "TRUNCATE", rest.skip("TABLE"))
	case "DELETE":
		r.delete(rest)
	case "UPDATE":
		if rest = rest.skip("LOW_PRIORITY", "IGNORE", "OR", "REPLACE"); rest.find("SET") > 0 && touchesAll(rest) {
			r.lose(Rewrites, "UPDATE", rest)
		}
	case "ALTER":
		r.alter(rest)
	case "CREATE":
		r.create(rest)
	case "COPY":
		r.copy(rest)
	case "VACUUM":
		if _, file, found := rest.cut("INTO"); found {
			r.add(Writes, file.at(0).text)
		}
	case "WITH":
		r.with(rest)
	case "EXPLAIN":
		r.explain(rest)
	case "SHUTDOWN":
		r.add(Disrupts, "SHUTDOWN")
	case "RESET", "PURGE":
		if rest.at(0).is("MASTER", "BINARY", "REPLICA", "SLAVE") {
			r.add(Disrupts, strings.ToUpper(ts[0].text+" "+rest[0].text))
		}
	default:
		r.procedural(ts)
	}
}

// procedural reads transactions, and the statements that hold others.
func (r *reader) procedural(ts tokens) {
	first, rest := ts[0], ts[1:]
	isTransaction := rest.at(0).is("TRANSACTION", "TRAN", "WORK", "ISOLATION", "IMMEDIATE", "EXCLUSIVE", "DEFERRED")
	switch {
	case first.is("BEGIN", "START") && (len(rest) == 0 || isTransaction):
		if r.begun < 0 {
			r.begun = len(r.findings)
		}
	case first.is("COMMIT", "END"):
		r.begun = -1
	case first.is("ROLLBACK", "ABORT"):
		if rest.find("TO") < 0 {
			r.rollBack()
		}
	case first.is("DO", "EXECUTE", "EXEC"):
		r.dynamic(rest)
	case first.is("SELECT"):
		if i := rest.find("OUTFILE"); i >= 0 {
			r.add(Writes, rest.at(i+1).text)
		}
	case first.is("USE"):
		r.add(Uses, rest.objectName())
		fallthrough // it needs no semicolon
	case first.is("BEGIN", "IF", "ELSE", "ELSIF", "FOR", "WHILE", "LOOP", "DECLARE"):
		if i := rest.find("DROP", "TRUNCATE", "DELETE", "UPDATE", "ALTER", "EXECUTE", "EXEC"); i >= 0 {
			r.statement(rest[i:])
		}
	}
}

// dynamic reads the statement that is built from the first string in ts.
func (r *reader) dynamic(ts tokens) {
	if i := slices.IndexFunc(ts, func(t token) bool { return t.kind == text }); i >= 0 {
		body := ts[i].text
		if ts.at(i+1).is("|", "+", ",") && !strings.Contains(body, "%") {
			body += " ${unknown}"
		}
		hasWhere := func(t token) bool { return strings.Contains(strings.ToUpper(t.text), "WHERE") }
		if slices.ContainsFunc(ts[i+1:], hasWhere) {
			body += " WHERE ?"
		}
		r.script(body)
	}
}

// rollBack forgets the losses of the open transaction. MySQL commits before
// it changes a schema, so there only row changes come back.
func (r *reader) rollBack() {
	if r.begun < 0 {
		return
	}
	open := r.findings[r.begun:]
	commits := func(f Finding) bool { return f.Kind == Drops || strings.HasPrefix(f.Text, "TRUNCATE") }
	if r.dialect != MySQL || !slices.ContainsFunc(open, commits) {
		kept := slices.DeleteFunc(open, func(f Finding) bool {
			return f.Kind <= Rewrites && !strings.HasPrefix(f.Text, "DROP DATABASE")
		})
		r.findings = r.findings[:r.begun+len(kept)]
	}
	r.begun = -1
}

// drop reads the DROP statements that lose data. An index, a view or a
// function can be made again from its definition.
func (r *reader) drop(ts tokens) {
	switch object := ts.at(0); {
	case object.is("TABLE", "TABLES"):
		r.loseEach(Drops, "DROP TABLE", ts[1:])
	case object.is("DATABASE", "SCHEMA", "KEYSPACE", "TABLESPACE", "USER", "ROLE", "CATALOG"):
		r.lose(Drops, "DROP "+strings.ToUpper(object.text), ts[1:])
	case object.is("OWNED"):
		r.add(Drops, "DROP OWNED BY", ts[1:].skip("BY").objectName())
	case object.is("TYPE", "DOMAIN", "EXTENSION") && ts.find("CASCADE") > 0: // takes the columns that use it
		r.add(Drops, "DROP", strings.ToUpper(object.text), ts[1:].objectName(), "CASCADE")
	}
}

func (r *reader) loseEach(kind Kind, verb string, ts tokens) {
	for more := true; more; {
		var table tokens
		table, ts, more = ts.cut(",")
		r.lose(kind, verb, table)
	}
}

func (r *reader) delete(ts tokens) {
	if _, from, ok := ts.cut("FROM"); ok {
		ts = from
	}
	if len(ts) > 0 && touchesAll(ts) {
		r.lose(Empties, "DELETE FROM", ts)
	}
}

func (r *reader) alter(ts tokens) {
	if !ts.at(0).is("TABLE") {
		return
	}
	table := ts[1:].objectName()
	for rest := ts; !r.temporary[strings.ToLower(table)]; {
		i := rest.find("DROP", "TRUNCATE", "DELETE")
		if i < 0 {
			return
		}
		verb := rest[i]
		switch rest = rest[i+1:]; {
		case verb.is("DELETE"): // ClickHouse's mutation, or the ON DELETE of a key
			if rest.at(0).is("WHERE") && touchesAll(rest) {
				r.add(Empties, "DELETE FROM", table)
			}
		case !rest.at(0).is("CONSTRAINT", "INDEX", "KEY", "PRIMARY", "FOREIGN", "CHECK", "DEFAULT", "NOT", "IDENTITY",
			"EXPRESSION"):
			r.add(Drops, "ALTER TABLE", table, strings.ToUpper(verb.text), rest.skip("COLUMN").objectName())
		}
	}
}

func (r *reader) create(ts tokens) {
	replaces := ts.at(0).is("OR")
	ts = ts.skip("OR", "REPLACE", "GLOBAL", "LOCAL", "UNLOGGED")
	isTemporary := ts.at(0).is("TEMP", "TEMPORARY")
	if ts = ts.skip("TEMP", "TEMPORARY"); !ts.at(0).is("TABLE", "DATABASE", "SCHEMA") {
		return
	}
	switch object := ts[1:]; {
	case isTemporary:
		r.temporary[strings.ToLower(object.skip("IF", "NOT").objectName())] = true
	case replaces:
		r.lose(Drops, "CREATE OR REPLACE "+strings.ToUpper(ts[0].text), object)
	case !object.at(0).is("IF"):
		r.add(Creates, strings.ToUpper(ts[0].text), object.objectName())
	}
}

// with reads common table expressions, which may change data, and the
// statement that uses them.
func (r *reader) with(ts tokens) {
	for {
		i := ts.find("(", "SELECT", "INSERT", "UPDATE", "DELETE")
		if i < 0 {
			return
		}
		if !ts[i].is("(") {
			r.statement(ts[i:])
			return
		}
		inner, rest, _ := ts[i:].cut(")")
		r.statement(inner[1:])
		ts = rest
	}
}

// explain reads a statement that ANALYZE really runs.
func (r *reader) explain(ts tokens) {
	i := ts.find("WITH", "UPDATE", "DELETE")
	for j, t := range ts[:max(i, 0)] {
		if t.is("ANALYZE", "ANALYSE") && !ts.at(j+1).is("FALSE", "OFF", "0") {
			r.statement(ts[i:])
			return
		}
	}
}
