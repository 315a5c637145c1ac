// Package query finds the statements that destroy data in SQL, Mongo shell
// and Redis text, and the client commands that reach outside the database.
// It reads tokens, so comments and strings are not statements.
package query

import "strings"

// Kind is what a [Finding] does.
type Kind uint8

// The kinds of finding.
const (
	Drops    Kind = iota + 1 // removes a database, schema, table, column, collection or user
	Empties                  // removes every row, document or key
	Rewrites                 // changes every row or document
	Disrupts                 // stops the server or cuts its replication
	Includes                 // Text is a file of more statements
	Shell                    // Text is a command line that the client runs
	Reads                    // Text is a file that the client reads
	Writes                   // Text is a file that the client writes
	Uses                     // Text is the database that later statements go to
	Creates                  // Text is what was not there before, such as "TABLE users"
)

// Finding is a statement that matters. For the kinds that lose data, Text is
// its short form, such as "DROP TABLE users".
type Finding struct {
	Kind Kind
	Text string
}

// Database returns the database that a finding which loses data applies to,
// given the one in use. It is empty for what belongs to the whole server.
func (f Finding) Database(d Dialect, inUse string) string {
	words := strings.Fields(f.Text)
	for i, word := range words {
		switch database, _, qualified := strings.Cut(word, "."); {
		case i > 0 && (word == "DATABASE" || word == "SCHEMA" && d == MySQL):
			return words[len(words)-1]
		case i == 1 && (word == "USER" || word == "ROLE" || word == "TABLESPACE"):
			return ""
		case qualified && d == MySQL:
			return database
		}
	}
	return inUse
}

// Dialect says how SQL quotes and comments, and which client commands exist.
type Dialect string

// The dialects, as a description's key "dialect" names them. Standard also serves where the server is not known.
const (
	Standard  Dialect = ""
	Postgres  Dialect = "postgres"
	MySQL     Dialect = "mysql"
	SQLite    Dialect = "sqlite"
	SQLServer Dialect = "sqlserver"
)
